import os
import subprocess
import sys

SCRIPT = """
import numpy as np
from fastmetrics._runtime.jit import kernel
from fastmetrics._runtime.lanes import LANES, load, multiply_add, store, total

@kernel
def square(values, source, target):
    lanes = load(values, source)
    store(values, target, multiply_add(lanes, lanes, lanes - lanes))
    return total(lanes)

values = np.arange(8.0)
assert LANES == 4 and square(values, 0, 4) == 6 and values[4:].tolist() == [0, 1, 4, 9]
for places in [(5, 0), (0, 5), (-1, 0)]:
    try:
        square(values, *places)
    except IndexError:
        continue
    raise SystemExit(f"{places} passed")
"""


def test_lanes_are_bounds_checked_and_need_no_particular_cpu(tmp_path):
    settings = {"NUMBA_BOUNDSCHECK": "1", "NUMBA_CPU_NAME": "generic", "NUMBA_CACHE_DIR": str(tmp_path)}
    subprocess.run([sys.executable, "-c", SCRIPT], env=os.environ | settings, check=True)
