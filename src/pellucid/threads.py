"""Threads for compiled kernels that release the interpreter's lock."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from functools import cache
from numbers import Integral
from typing import Any, TypeAlias

from joblib import cpu_count, effective_n_jobs
from threadpoolctl import ThreadpoolController

from pellucid.errors import PellucidError

Mapper: TypeAlias = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]


def thread_count(n_jobs: int | None) -> int:
    """None means every core, unless OMP_NUM_THREADS says fewer, as it does inside joblib's workers."""
    if n_jobs is not None:
        if not isinstance(n_jobs, Integral) or not n_jobs:
            raise PellucidError(f"n_jobs must be a number of cores, or -1 for all of them; got {n_jobs!r}.")
        return int(effective_n_jobs(n_jobs))
    limit = os.environ.get("OMP_NUM_THREADS", "")
    return int(limit) if limit.isdigit() and int(limit) else int(cpu_count())


@contextmanager
def mapper(n_threads: int) -> Iterator[Mapper]:
    """Give an ordered `map` that runs on this many threads."""
    if n_threads == 1:
        yield map
    else:
        with ThreadPoolExecutor(n_threads) as pool:
            yield pool.map


def one_blas_thread() -> AbstractContextManager[Any]:
    """Our matrices are thin: more threads only spin, and would make the last digits depend on the machine."""
    limit: AbstractContextManager[Any] = _controller().limit(limits=1, user_api="blas")
    return limit


@cache
def _controller() -> Any:
    return ThreadpoolController()
