"""One row of the benchmark table."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np


def close(rtol=1e-9):
    """The usual check that two answers agree. An answer may be a number, an array or a tuple or dict of them."""

    def check(ours, theirs):
        if isinstance(ours, dict):
            ours, theirs = tuple(ours.values()), tuple(theirs[key] for key in ours)
        if isinstance(ours, tuple):
            for pair in zip(ours, theirs, strict=True):
                check(*pair)
        else:
            np.testing.assert_allclose(np.asarray(ours, float), np.asarray(theirs, float), rtol=rtol, atol=1e-12)

    return check


CLOSE = close()


@dataclass(frozen=True)
class Case:
    """`ours` and each of `peers` are called with the tuple that `data` returns. Peers import inside the call."""

    section: str
    name: str
    data: Callable[[], tuple]
    ours: Callable
    peers: dict[str, Callable]
    target: float | None = None  # the least ratio of the fastest peer's time to ours that we aim for
    agree: Callable = CLOSE
