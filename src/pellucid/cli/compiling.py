"""Say why the first run on a machine is slow. This imports Numba, so commands that only score leave it alone."""

from contextlib import AbstractContextManager

from numba.core.event import Event, Listener, install_listener

from pellucid.cli import console


class _Notice(Listener):
    told = False

    def on_start(self, event: Event) -> None:
        if not self.told:
            self.told = True
            console.note("Compiling for this machine. Later runs will not have to wait for that.")

    def on_end(self, event: Event) -> None:
        pass


def compiling_noted() -> AbstractContextManager[object]:
    """Give one note if a kernel is compiled. Numba sends this event only for a kernel that its cache lacks."""
    installed: AbstractContextManager[object] = install_listener("numba:compile", _Notice())
    return installed
