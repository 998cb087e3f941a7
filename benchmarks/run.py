"""Rerun every benchmark, or the named ones, each in a process of its own.

python benchmarks/run.py [NAME ...]
"""

import argparse
import subprocess
import sys
from pathlib import Path

SCRIPTS = {
    path.stem: path
    for path in sorted(Path(__file__).parent.glob("*.py"))
    if path.stem not in ("harness", "measure", "run")
}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(SCRIPTS))
    names = parser.parse_args().names or list(SCRIPTS)
    if unknown := [name for name in names if name not in SCRIPTS]:
        parser.error(f"there is no benchmark {unknown[0]!r}; choose from {', '.join(SCRIPTS)}")
    failed = []
    for name in names:
        print(f"\n== {name}", flush=True)
        if subprocess.run([sys.executable, SCRIPTS[name]], check=False).returncode:
            failed.append(name)
    if failed:
        sys.exit(f"\nDid not finish: {', '.join(failed)}")


if __name__ == "__main__":
    main()
