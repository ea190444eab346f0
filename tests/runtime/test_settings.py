from dataclasses import dataclass
from typing import Annotated

import numpy as np
import pytest

from gensim_ext.runtime.settings import CheckedSettings, number, one_of, whole


@dataclass(frozen=True, kw_only=True)
class Brew(CheckedSettings):
    owner = "Tea"
    cups: Annotated[int, whole(1, 9)] = 1
    sugar: Annotated[float | None, number(0, exclusive=True)] = None
    leaf: Annotated[str, one_of("green", "black")] = "green"
    milk: bool = False
    spices: list[str] | None = None


def test_numpy_values_become_plain_ones():
    brew = Brew(cups=np.int64(2), sugar=np.float32(0.5), milk=np.True_, spices=("mint",))
    values = [brew.cups, brew.sugar, brew.milk, brew.spices]
    assert values == [2, 0.5, True, ["mint"]]
    assert list(map(type, values)) == [int, float, bool, list]


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ({"cups": None}, "cups is None. Set it to a whole number from 1 to 9."),
        ({"sugar": 0}, "sugar is 0. Set it to a finite number above 0."),
        ({"leaf": "red"}, "leaf is 'red'. Set it to one of 'green', 'black'."),
        ({"milk": "no"}, "milk is 'no'. Set it to true or false."),
        ({"spices": "mint"}, "spices is 'mint'. Set it to a value of type list[str] | None."),
        ({"cup": 1}, "Tea has no setting 'cup'. Choose from cups, sugar, leaf, milk, spices."),
    ],
)
def test_an_error_gives_the_value_and_the_remedy(setting, message):
    with pytest.raises(ValueError) as error:
        Brew.of(**setting)
    assert str(error.value) == message
