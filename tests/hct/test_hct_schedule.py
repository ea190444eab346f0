import pytest

from gensim_ext.hct.schedule import count_rounds


@pytest.mark.parametrize(("tokens", "rounds"), [(1, 16), (10**7, 16), (10**8, 24), (10**10, 64)])
def test_the_rounds_that_decide_a_seeds_model(tokens, rounds):
    assert count_rounds(tokens) == rounds
