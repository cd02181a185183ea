import numpy as np
import pytest
from scipy.stats import false_discovery_control, fisher_exact

import aste
from tests.jobs.reporting.outputs import Review, content, read_csv, write_output

pytestmark = pytest.mark.usefixtures("in_empty_folder")


def reviews_of(aspect, negatives, size, product="Phone", repeats=1):
    """`size` reviews in each month from January, of which `negatives` are."""
    return [
        Review(
            [(aspect, "so", "negative" if index < negative else "positive")] * repeats,
            product,
            f"2024-{month:02}-15",
        )
        for month, negative in enumerate(negatives, 1)
        for index in range(size)
    ]


def rises(reviews, **options):
    write_output("out", reviews)
    aste.report("out", date_column="date", csv="csv", **options)
    return read_csv("csv/rises.csv")


def test_among_hundreds_of_steady_aspects_only_the_real_rise_is_named():
    chance = np.random.default_rng(0)
    steady = [chance.binomial(8, 0.3, 12) for _ in range(200)]
    reviews = [each for n, bad in enumerate(steady) for each in reviews_of(f"part {n}", bad, 8)]
    reviews += reviews_of("battery", [3] * 9 + [14] * 3, 20)
    reviews += reviews_of("screen", [14] * 9 + [3] * 3, 20)
    tables = [[[sum(b[9:]), 24 - sum(b[9:])], [sum(b[:9]), 72 - sum(b[:9])]] for b in steady]
    assert sum(fisher_exact(table, "greater").pvalue < 0.05 for table in tables) > 1

    [rise] = rises(reviews)

    assert (rise["aspect"], rise["since"]) == ("battery", "2024-10-01")
    assert (rise["negative_since"], rise["reviews_since"]) == ("42", "60")


def test_a_few_reviews_that_repeat_themselves_are_no_rise():
    assert rises(reviews_of("battery", [2] * 11 + [5], 10, repeats=30)) == []
    assert content("out")["compared"] == [0]


def test_a_rise_in_one_group_is_found_though_the_total_hides_it():
    reviews = reviews_of("battery", [2] * 11 + [16], 20, "Phone")
    reviews += reviews_of("battery", [16] * 11 + [2], 20, "Tablet")

    found = rises(reviews, group_by="product")

    assert {(rise["scope"], rise["group"]) for rise in found} == {("group", "Phone")}


def test_adjusted_p_is_that_of_fishers_test_under_both_corrections():
    months = {"a": [5] * 10 + [16, 18], "b": [5] * 11 + [15], "c": [5] * 12}
    reviews = [each for name, bad in months.items() for each in reviews_of(name, bad, 20)]
    months["(any aspect)"] = np.sum(list(months.values()), 0)
    chances = []
    for name, bad in months.items():
        size, tried = 60 if "any" in name else 20, []
        for latest in (1, 2, 3, 4, 6):
            sides = bad[-latest:], bad[:-latest]
            table = [[sum(side), size * len(side) - sum(side)] for side in sides]
            tried.append(fisher_exact(table, "greater").pvalue)
        chances.append(min(1, 5 * min(tried)))
    expected = dict(zip(months, false_discovery_control(chances), strict=True))
    del expected["c"]

    found = {rise["aspect"]: float(rise["adjusted_p"]) for rise in rises(reviews)}

    assert found == pytest.approx(expected, rel=1e-6, abs=0)
