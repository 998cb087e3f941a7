"""The `pellucid` process, also as `python -m pellucid`."""

import gc
import sys


def run() -> None:
    # Imports make millions of objects that live to the end. Sweeping them often, and once more on exit, is wasted.
    gc.set_threshold(10_000)
    from pellucid.cli import main

    status = main()
    gc.freeze()
    sys.exit(status)


if __name__ == "__main__":
    run()
