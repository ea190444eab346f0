from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest

from spacy_sensetopic.analysis.contrast import plan_designs
from spacy_sensetopic.analysis.contrast_groups import Conditions, make_groups


def sizes(groups, **options):
    (design,) = plan_designs(groups, **options)
    return list(design.groups.tally().items())


def test_values_sort_naturally_and_missing_ones_are_left_out():
    assert sizes(["10", "9", None, " ", "9 ", "x"]) == [("9", 2), ("10", 1), ("x", 1)]
    assert sizes(pd.Series([2, None, 1], index=[5, 3, 9], dtype="Int64")) == [(1, 1), (2, 1)]
    assert sizes(np.array([1.5, np.nan, 2])) == [(1.5, 1), (2, 1)]


def test_values_are_read_as_r_pandas_and_excel_write_them():
    written = ["5.0", "5", "NA", "#N/A", "nan", "1e+05", "100000", "None"]
    assert sizes(written) == [("5", 2), ("1e+05", 2), ("None", 1)]
    assert sizes([5.0, "5.0", 5, pd.NA, 4.0]) == [(4, 1), (5, 3)]
    assert sizes([True, "TRUE", False, pd.NaT]) == [(False, 1), (True, 2)]


def test_only_numbers_periods_and_bins_have_an_order():
    columns = [["v10", "v9"], [3, 1], ["2019-W02", "2019-W01"], ["a", "2019"]]
    assert [make_groups(one).ordered for one in columns] == [False, True, True, False]
    assert make_groups(columns[0]).names == ["v9", "v10"]
    assert make_groups([1, 5], cuts=3).ordered


def test_dates_go_into_periods():
    days = [date(2024, 1, 1) + timedelta(number) for number in range(91)]
    months = [("2024-01", 31), ("2024-02", 29), ("2024-03", 31)]
    for column in (days, map(str, days), pd.to_datetime(days), np.array(days, "datetime64[ns]")):
        assert sizes(column) == months
    assert sizes(days, period="week")[0] == ("2024-W01", 7)
    assert sizes([1989, 1990, 1999], period="decade") == [("1980s", 1), ("1990s", 2)]


def test_a_categorical_keeps_its_order_and_a_series_its_name():
    column = pd.Series(pd.Categorical(["high", "low", "low"], ["low", "mid", "high"]), name="risk")
    assert sizes(column) == sizes({"risk": column}) == [("low", 2), ("high", 1)]
    (design,) = plan_designs(column, adjust=pd.Series([1, 1, 1], name="shop"))
    assert (design.column, list(design.held)) == ("risk", ["shop"])


def test_written_dates_are_read_when_a_period_or_a_cut_asks():
    for days in (["31-Jul-18", "1 June 2018", "n/a"], ["31/07/2018", "01/06/2018", None]):
        assert sizes(days, period="month") == [("2018-06", 1), ("2018-07", 1)]
        assert sizes(days, cuts="2018-07") == [("before 2018-07", 1), ("from 2018-07", 1)]
    assert sizes(["1.2.10", "1.3.10"]) == [("1.2.10", 1), ("1.3.10", 1)]


def test_cuts_go_to_the_columns_that_they_divide_or_name():
    table = {"stars": [1, 5, 2, 4], "year": [1990, 1990, 2000, 2000], "shop": list("abab")}
    halves = ["under 3", "from 3"]
    found = [design.groups.names for design in plan_designs(table, cuts=3)]
    assert found == [halves, [1990, 2000], ["a", "b"]]
    adjust, cuts = {"price": [9.5, 8, 21, 30]}, {"stars": [3], "price": [10]}
    design = plan_designs({"stars": table["stars"]}, adjust=adjust, cuts=cuts)[0]
    assert design.groups.names == halves
    assert design.adjustment()[0].tolist() == [0, 0, 1, 1]


def test_a_cut_starts_a_bin():
    expected = [("under 3", 2), ("3 to under 10", 1), ("from 10", 1)]
    assert sizes(["1", "2", "3", "10"], cuts=[10, 3]) == expected
    days = ["1979-12-31", "1980-01-01", "1980"]
    assert sizes(days, cuts=["1980"]) == [("before 1980", 1), ("from 1980", 2)]


@pytest.mark.parametrize(
    ("groups", "options", "message"),
    [
        ("abab", {}, "one value for each text"),
        ([[1], [2]], {}, "dict of lists"),
        (["a", "a"], {}, "1 distinct"),
        (range(501), {}, "501 distinct"),
        (["a", "b"], {"where": [True, False]}, "1 distinct"),
        (["a", "b"], {"where": ["yes", "no"]}, "True or False"),
        (["a", "b"], {"adjust": [1]}, "groups has 2 and adjust has 1"),
        (["a", "b"], {"adjust": [1, 2]}, "cannot be told"),
        (["a", "b"], {"period": "month"}, "column of dates"),
        (["2020", "2021"], {"period": "years"}, "one of auto, day"),
        (["01/02/2020", "03/04/2020"], {"period": "month"}, "cannot be confused"),
        ({"a": [1, 2]}, {"cuts": {"b": [2]}}, "cuts for 'b'"),
        ({"a": [1, 2]}, {"adjust": {"a": [1, 2]}}, "cannot be told"),
        (["1", "few"], {"cuts": [1]}, "'few'"),
    ],
)
def test_what_cannot_be_compared_is_refused(groups, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        plan_designs(groups, **options)


def test_conditions_select_rows():
    columns = {
        "stars": ["1", "2.0", "10", None],
        "kind": ["Dot", "Plus", "Show", None],
        "date": ["2018-06-30", "2018-07-01", "2018-07-31", "2018-08-01"],
    }

    def rows(*conditions):
        return np.flatnonzero(Conditions(conditions).select(columns)).tolist()

    assert rows("stars<=2") == [0, 1]
    assert rows("kind=dot", "kind=show", "stars>1") == [2]
    assert rows("date=2018-07") == [1, 2]
    assert rows("date>2018-07", "kind!=Dot") == [3]
    with pytest.raises(ValueError, match="Common values: Dot"):
        rows("kind=Echo")
    with pytest.raises(ValueError, match="Both must be numbers"):
        rows("kind<3")
    with pytest.raises(ValueError, match="Put it in quotes"):
        rows("stars")
    assert rows("stars == 2", "kind!=NA") == [1]
    assert Conditions([]).select(columns) is None
