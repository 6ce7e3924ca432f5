"""Times each contender of each case, after checking its answer against ours."""

import functools
import time
import warnings

import pytest

from .cases import CASES

OURS = "fastmetrics"
SECONDS_EACH = 0.6


@functools.lru_cache(maxsize=1)
def prepared(index):
    data = CASES[index].data()
    return data, CASES[index].ours(*data)


@pytest.mark.parametrize(
    ("index", "contender"),
    [
        pytest.param(index, contender, id=f"{case.section}: {case.name}: {contender}")
        for index, case in enumerate(CASES)
        for contender in (OURS, *case.peers)
    ],
)
def test_speed(index, contender, benchmark):
    case = CASES[index]
    function = case.ours if contender == OURS else case.peers[contender]
    with warnings.catch_warnings(action="ignore"):
        try:
            data, answer = prepared(index)
            start = time.perf_counter()
            result = function(*data)
        except ModuleNotFoundError as error:
            pytest.skip(f"{error.name} is not installed")
        seconds = time.perf_counter() - start
        if contender != OURS:
            case.agree(answer, result)
        del result
        benchmark.extra_info.update(case=index, contender=contender)
        rounds = min(max(int(SECONDS_EACH / seconds), 3 if seconds < 1 else 1), 1000)
        benchmark.pedantic(function, data, rounds=rounds)
