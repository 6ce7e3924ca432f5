"""How many CPUs and how much memory this process may use."""

import functools
import math
import os
from pathlib import Path

import numpy as np
from numpy.typing import DTypeLike

_ALWAYS_FITS = 1 << 26  # bytes; not worth a question to the system


class ResultTooLargeError(MemoryError, ValueError):
    """The result asked for cannot fit in memory."""


def _container_limit(name: str) -> list[int]:
    """The numbers in a cgroup file, or none where there is no such limit."""
    try:
        return [int(word) for word in Path("/sys/fs/cgroup", name).read_text().split()]
    except (OSError, ValueError):
        return []


@functools.cache
def _cpu_quota() -> float:
    limit = _container_limit("cpu.max")
    return math.ceil(limit[0] / limit[1]) if limit else math.inf


def usable_cpus() -> int:
    # Not numba.get_num_threads(): it starts a threading layer that does not survive fork.
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return int(min(allowed, _cpu_quota()))


def allocate(shape: tuple[int, ...], dtype: DTypeLike, *, what: str, way_out: str) -> np.ndarray:
    """Return zeros, or refuse at once. The system would promise the memory and kill the process halfway."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    try:
        if size > _ALWAYS_FITS:
            import psutil

            if size > min([psutil.virtual_memory().available, *_container_limit("memory.max")]):
                raise MemoryError
        return np.zeros(shape, dtype)
    except MemoryError:
        raise ResultTooLargeError(
            f"{what} of shape {shape} needs {size / 1e9:,.1f} GB, more memory than this process can get. {way_out}"
        ) from None
