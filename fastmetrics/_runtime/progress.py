"""The progress bar of long calls."""

import sys
import time
from typing import Any, Self

_PATIENCE = 2.0  # seconds


class Progress:
    """A tqdm bar that is not even imported until it is due.

    `show` is the user's ``progress=``: True, False, or None for "after two seconds, on a terminal or in a notebook".
    """

    def __init__(self, show: bool | None, total: float, description: str) -> None:
        self._total, self._description = total, description
        self._done = 0.0
        self._bar: Any = None
        self._transient = show is None
        if show is None and ("ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())):
            self._due = time.monotonic() + _PATIENCE
        else:
            self._due = 0.0 if show else float("inf")

    def advance(self, amount: float = 1) -> None:
        """Count finished work. Not thread-safe: call it from `for_each`'s `collect`."""
        self._done += amount
        if self._bar is not None:
            self._bar.update(min(self._done, self._total) - self._bar.n)
        elif time.monotonic() >= self._due:
            from tqdm import tqdm  # not tqdm.auto, which warns in a notebook that lacks ipywidgets

            self._bar = tqdm(
                desc=self._description,
                total=self._total,
                initial=self._done,
                leave=not self._transient,
                bar_format="{l_bar}{bar}| {elapsed}<{remaining}",
            )

    def __enter__(self) -> Self:
        self.advance(0)
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar is not None:
            self._bar.close()
