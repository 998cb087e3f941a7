"""Say why the first run on a machine is slow. This imports Numba, so commands that only score leave it alone."""

from contextlib import AbstractContextManager

from numba.core.event import Event, Listener, install_listener

from pellucid.cli import console

_KEPT = "Later runs will not have to wait for that."
_NOT_KEPT = "To spare later runs the wait, set NUMBA_CACHE_DIR to a folder that only you can write."


class _Notice(Listener):
    told = False

    def on_start(self, event: Event) -> None:
        if not self.told:
            self.told = True
            kept = event.data["dispatcher"].stats.cache_path is not None
            console.note(f"Compiling for this machine. {_KEPT if kept else _NOT_KEPT}")

    def on_end(self, event: Event) -> None:
        pass


def compiling_noted() -> AbstractContextManager[object]:
    """Give one note if a kernel is compiled. Numba sends this event only for a kernel that its cache lacks."""
    installed: AbstractContextManager[object] = install_listener("numba:compile", _Notice())
    return installed
