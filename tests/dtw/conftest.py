import pytest

from .examples import ALL_RECURRENCES, RECURRENCES


def pytest_generate_tests(metafunc):
    """`recurrence` is a number of channels, and options."""
    if "recurrence" in metafunc.fixturenames:
        chosen = ALL_RECURRENCES if metafunc.config.getoption("--all-variants") else RECURRENCES
        metafunc.parametrize("recurrence", chosen.values(), ids=chosen.keys(), scope="session")


@pytest.fixture(scope="session")
def sloped(request, recurrence):
    """Whether to test `itakura` too, for which the recurrence is compiled once more."""
    return request.config.getoption("--all-variants") or recurrence == RECURRENCES["plain"]
