"""How long work tells whoever listens, usually the command's progress bar, how far it is."""

from collections.abc import Callable, Iterable, Iterator
from contextvars import ContextVar
from typing import TypeVar

Item = TypeVar("Item")

# Called with the task's name, the steps done, and the steps in all (None where unknown).
listener: ContextVar[Callable[[str, int, int | None], None] | None] = ContextVar("listener", default=None)


def advance(task: str, done: int, total: int | None) -> None:
    if tell := listener.get():
        tell(task, done, total)


def track(items: Iterable[Item], task: str, total: int | None) -> Iterator[Item]:
    """Yield the items, counting each as one step of the task."""
    advance(task, 0, total)
    for done, item in enumerate(items, 1):
        yield item
        advance(task, done, total)
