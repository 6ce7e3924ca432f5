"""The two decorators that compile code: `kernel` for what Python calls, `helper` for what kernels call."""

import functools
import gc
import hashlib
from collections.abc import Callable
from typing import Any

import numba
from numba.core.compiler import Compiler

from . import cache

Compiled = Callable[..., Any]


class _Pipeline(Compiler):
    """Numba's own, with Python's cycle collector paused: it would spend a tenth of the time on objects still in use."""

    def compile_extra(self, func: Compiled) -> Any:
        collecting = gc.isenabled()  # Numba compiles on one thread at a time
        gc.disable()
        try:
            return super().compile_extra(func)
        finally:
            if collecting:
                gc.enable()


def _describe(captured: Any) -> str:
    function = getattr(captured, "py_func", captured)
    if hasattr(function, "__qualname__"):
        return f"{function.__module__}.{function.__qualname__}"
    return repr(captured)


def _compile(function: Compiled, reorder: bool, **options: Any) -> Compiled:
    if function.__closure__:
        # Closures from one factory would share a symbol and a cache entry, so name each after what it captures.
        variant = ",".join(_describe(cell.cell_contents) for cell in function.__closure__)
        function.__qualname__ += "_" + hashlib.sha256(variant.encode()).hexdigest()[:16]
    # Never fastmath=True, which hides NaN from the checks. The flags are always stated, or a callee would inherit
    # those of its first caller. Without the reference-counting runtime (_nrt) a slice is free and nothing allocates.
    flags = {"contract", "reassoc"} if reorder else {"contract"}
    options |= {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
    return numba.njit(function, fastmath=flags, pipeline_class=_Pipeline, **options)


def kernel(function: Compiled | None = None, *, reorder: bool = False) -> Compiled:
    """Compile on first call, release the GIL and keep the code on disk.

    `reorder` lets LLVM regroup floating-point arithmetic, which it must do to vectorise a sum. A kernel made by
    a factory may capture helpers and constants that have a stable repr.
    """
    if function is None:
        return functools.partial(kernel, reorder=reorder)
    dispatcher = _compile(function, reorder)
    cache.attach(dispatcher)
    return dispatcher


def helper(function: Compiled | None = None, *, reorder: bool = False, inline: bool = True) -> Compiled:
    """Compile a function that only kernels call. Its code is cached as part of theirs."""
    if function is None:
        return functools.partial(helper, reorder=reorder, inline=inline)
    return _compile(function, reorder, no_cpython_wrapper=True, forceinline=inline)
