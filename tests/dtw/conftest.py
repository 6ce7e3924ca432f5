import pytest

from .examples import RECURRENCES


@pytest.fixture(params=RECURRENCES.values(), ids=RECURRENCES.keys(), scope="session")
def recurrence(request):
    """A number of channels, and options."""
    return request.param
