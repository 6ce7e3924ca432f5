"""Lists of Python's own floats or ints, flat or in rows, two to four times as quickly as NumPy reads them.

`marshal` writes each item as a letter for its exact type and then its bytes. If every letter stands where it should,
the bytes are the array. Anything else, such as mixed types, subclasses or ragged rows, is left to NumPy.
`struct` is quicker for flat lists, but takes a complex NumPy scalar for its real part.
"""

import contextlib
import functools
import marshal
from typing import Any

import numpy as np

from .._runtime.threads import spans

_FORMAT = 2  # the last version that never refers back to an earlier item
_HEADER_BYTES = 5  # a list's letter and its length
_ITEMS = {float: (b"g", "<f8", np.float64), int: (b"i", "<i4", np.int64)}
_ROWS: dict[type, bytes] = {list: b"[", tuple: b"("}
_AT_ONCE = 1 << 13  # values; a stretch is touched several times, so it should fit in the cache


@functools.lru_cache(maxsize=64)
def _record(kind: Any, row: Any, width: int) -> tuple[np.dtype, np.ndarray, np.ndarray]:
    """How an item or a row is written: the dtype, and the places and values of the bytes that must not vary."""
    letter, stored, _ = _ITEMS[kind]
    head = b"" if row is None else _ROWS[row] + width.to_bytes(4, "little")
    item = np.dtype([("letter", "u1"), ("value", stored)])
    places = np.append(np.arange(len(head)), len(head) + item.itemsize * np.arange(width))
    record = np.dtype([("head", "u1", len(head)), ("items", item, (width,))])
    return record, places, np.frombuffer(head + letter * width, np.uint8)[:, None]


def plain_numbers(values: list | tuple) -> np.ndarray | None:
    """As float64 or int64, or None."""
    row = type(values[0]) if type(values[0]) in _ROWS and values[0] else None
    kind, width = (type(values[0]), 1) if row is None else (type(values[0][0]), len(values[0]))
    if kind not in _ITEMS:
        return None
    if kind is int and row is None:
        with contextlib.suppress(ValueError, TypeError):  # most labels fit in a byte, and then this is quicker still
            return np.frombuffer(bytearray(values), np.uint8).astype(np.int64)
    record, places, expected = _record(kind, row, width)  # type: ignore[arg-type]
    array = np.empty((len(values), width), _ITEMS[kind][2])
    for some in spans(len(values), max(_AT_ONCE // width, 1)):
        try:
            written = np.frombuffer(marshal.dumps(values[some], _FORMAT), np.uint8, offset=_HEADER_BYTES)
        except ValueError:  # a type that marshal does not know
            return None
        if len(written) != (some.stop - some.start) * record.itemsize:
            return None
        letters = written[:: record.itemsize] if row is None else written.reshape(-1, record.itemsize).T[places]
        if np.count_nonzero(letters != expected):
            return None
        array[some] = written.view(record)["items"]["value"]
    return array if row else array.reshape(-1)
