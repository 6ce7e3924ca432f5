"""Quick timing, for sweeps with too many cases for pytest-benchmark."""

import time


def best_time(function, data, seconds=0.003):
    """The best of the calls that fit in `seconds`, and of at least two unless the first takes a tenth of a second."""
    times, start = [], time.perf_counter()
    while len(times) < 2 or time.perf_counter() - start < seconds:
        before = time.perf_counter()
        function(*data)
        times.append(time.perf_counter() - before)
        if times[-1] > max(0.1, seconds):
            break
    return min(times)
