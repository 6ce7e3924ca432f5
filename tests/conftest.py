import hypothesis
import numpy as np
import pytest

import fastmetrics as fm

# No deadline, since a first call compiles. Derandomised, so that a failure repeats.
hypothesis.settings.register_profile(
    "quick",
    deadline=None,
    derandomize=True,
    database=None,
    max_examples=60,
    suppress_health_check=list(hypothesis.HealthCheck),
)
hypothesis.settings.load_profile("quick")


def pytest_addoption(parser):
    parser.addoption("--all-variants", action="store_true", help="test DTW with every combination of options (slow)")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def threads():
    """`fm.set_num_threads`, undone after the test."""
    yield fm.set_num_threads
    fm.set_num_threads(None)
