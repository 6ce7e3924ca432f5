"""The disk cache of compiled kernels. This is the only file that touches Numba's private API.

Numba's own cache misses an edit to a callee in another file, ignores compile options, lets two processes swap
entries through a shared index, and fails on a damaged file or a read-only install. Here each entry is one file,
named after all that decides its code, and it is loaded only if its checksum and the kernel sources still match.
"""

import contextlib
import functools
import hashlib
import os
import pickle
import sys
import uuid
from pathlib import Path
from typing import Any

import numba
from numba.core import caching, compiler, config, serialize
from numba.misc.appdirs import AppDirs

_PACKAGE = Path(__file__).parent.parent
_CHECKSUM_BYTES = hashlib.sha256().digest_size
_CODEGEN_SETTINGS = ("BOUNDSCHECK", "OPT", "LOOP_VECTORIZE", "SLP_VECTORIZE", "ENABLE_AVX", "DEBUGINFO_DEFAULT")


@functools.cache
def _source_stamp() -> bytes:
    sources = sorted(path for layer in ("_kernels", "_runtime") for path in (_PACKAGE / layer).rglob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).digest()


def folders() -> list[Path]:
    """Where entries may lie. All are read, so a cache filled while building an image serves a read-only run."""
    if config.CACHE_DIR:
        return [Path(config.CACHE_DIR, "fastmetrics")]
    return [_PACKAGE / "__pycache__", Path(AppDirs("fastmetrics", appauthor=False).user_cache_dir)]


class KernelCache(caching.NullCache):
    """Stands in for a dispatcher's cache. Any failure is a miss, and the kernel is compiled instead."""

    def __init__(self, dispatcher: Any) -> None:
        function = dispatcher.py_func
        self._name = function.__name__
        self._identity = (function.__module__, function.__qualname__)

    def _file_name(self, signature: Any, codegen: Any) -> str:
        settings = [getattr(config, name) for name in _CODEGEN_SETTINGS]
        versions = (sys.implementation.cache_tag, numba.__version__)
        key = repr((self._identity, [str(kind) for kind in signature], codegen.magic_tuple(), settings, versions))
        return f"{self._name}-{hashlib.sha256(key.encode()).hexdigest()[:32]}.kernel"

    @staticmethod
    def _checksum(file_name: str, payload: bytes) -> bytes:
        return hashlib.sha256(_source_stamp() + file_name.encode() + payload).digest()

    def load_overload(self, signature: Any, context: Any) -> Any:
        # Numba would refresh the context here, which imports the whole compiler. Finished code does not need it.
        for folder in folders():
            with contextlib.suppress(Exception):
                name = self._file_name(signature, context.codegen())
                entry = (folder / name).read_bytes()
                checksum, payload = entry[:_CHECKSUM_BYTES], entry[_CHECKSUM_BYTES:]
                if checksum == self._checksum(name, payload):
                    return compiler.CompileResult._rebuild(context, *pickle.loads(payload))
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        for folder in folders():
            draft = folder / f"{uuid.uuid4().hex}.draft"
            try:
                if compiled.library.has_dynamic_globals:  # holds addresses of this process
                    return
                name, payload = self._file_name(signature, compiled.codegen), serialize.dumps(compiled._reduce())
                folder.mkdir(parents=True, exist_ok=True)
                draft.write_bytes(self._checksum(name, payload) + payload)
                os.replace(draft, folder / name)
                return
            except Exception:
                with contextlib.suppress(OSError):
                    draft.unlink()


def attach(dispatcher: Any) -> None:
    dispatcher._cache = KernelCache(dispatcher)
