"""Writing files whole or not at all, and never over an input."""

import os
import secrets
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, TypeAlias

from pellucid.errors import PellucidError

FilePath: TypeAlias = str | os.PathLike[str]


def check_output(path: FilePath, inputs: Iterable[FilePath] = ()) -> None:
    """Refuse a path that cannot be written or that is one of the inputs, by any name."""
    target = Path(path)
    with _reported(target):
        if target.is_dir():
            raise PellucidError(f"Cannot write {target}: it is a folder. Give the name of a file.")
        for source in map(Path, inputs):
            if target.is_file() and source.exists() and target.samefile(source):
                raise PellucidError(f"Writing {target} would replace the input {source}. Choose another name.")
        if _is_stream(target):
            return
        folder = Path(os.path.realpath(target)).parent
        if not folder.is_dir():
            raise PellucidError(f"Cannot write {target}: the folder {folder} does not exist. Create it first.")
        if not os.access(folder, os.W_OK) or (target.exists() and not os.access(target, os.W_OK)):
            raise PellucidError(f"Cannot write {target}: permission denied. Choose another place.")


@contextmanager
def atomic_write(path: FilePath, *, binary: bool = False, inputs: Iterable[FilePath] = ()) -> Iterator[IO[Any]]:
    """Open a file that takes the place of ``path`` once the block ends without an error. Text is UTF-8."""
    check_output(path, inputs)
    target = Path(path)
    with _reported(target):
        if _is_stream(target):
            with _open(target, "a", binary) as stream:
                yield stream
            return
        real = Path(os.path.realpath(target))
        draft = real.with_name(f".pellucid-{secrets.token_hex(8)}.tmp")
        try:
            with _open(draft, "x", binary) as stream:
                if real.exists():
                    draft.chmod(stat.S_IMODE(real.stat().st_mode))
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
            draft.replace(real)
        finally:
            draft.unlink(missing_ok=True)


def _open(path: Path, mode: str, binary: bool) -> IO[Any]:
    return path.open(mode + "b") if binary else path.open(mode, encoding="utf-8", newline="")


def _is_stream(path: Path) -> bool:
    """Tell a device, pipe or open descriptor, which is written in place even if the shell points it at a file."""
    descriptor = str(path) in ("/dev/stdout", "/dev/stderr") or str(path.parent) in ("/dev/fd", "/proc/self/fd")
    return descriptor or (path.exists() and not path.is_file())


@contextmanager
def _reported(path: Path) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise  # the reader has seen enough, which is no mistake
    except OSError as error:
        raise PellucidError(f"Cannot write {path}: {error.strerror or error}.") from error
