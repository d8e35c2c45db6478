import pytest


@pytest.fixture
def small(talk_to):
    """As `talk_to`, with a model that she takes for a 3B."""
    return lambda *replies, family="smollm3", **words: talk_to(
        family, *replies, parameters=3 * 10**9, **words
    )
