"""Building blocks of task graphs."""

import uuid
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import dask

from .._runtime.threads import on_this_thread

Delayed: TypeAlias = Any
FAN = 32  # the most inputs or outputs of one task


class Task:
    """A function with constant first arguments, which Dask neither searches for keys nor rebuilds.

    It runs on one thread, since the scheduler already runs a task on each core.
    """

    def __init__(self, function: Callable, *constants: Any, **options: Any) -> None:
        self.function, self.constants, self.options = function, constants, options

    def run(self, *inputs: Any) -> Any:
        with on_this_thread():
            return self.function(*self.constants, *inputs, **self.options)

    def __call__(self, *inputs: Any, outputs: int | None = None) -> Delayed:
        key = f"{self.function.__name__.strip('_')}-{uuid.uuid4().hex}"
        return dask.delayed(self.run, name=f"call-{key}", nout=outputs)(*inputs, dask_key_name=key)


def batches(items: Sequence[Any]) -> list[Sequence[Any]]:
    return [items[start : start + FAN] for start in range(0, len(items), FAN)]


def reduced(combine: Task, items: Sequence[Delayed]) -> Delayed:
    """Combine neighbours in a tree, whose shape depends on the number of items alone."""
    while len(items) > 1:
        items = [combine(*batch) for batch in batches(items)]
    return items[0]
