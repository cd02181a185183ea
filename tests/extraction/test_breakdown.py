import json

from hypothesis import given
from hypothesis import strategies as st
from typer.testing import CliRunner

from aste import cli
from aste.extraction.breakdown import break_down
from aste.metrics import from_counts, score
from aste.records import SENTIMENTS, Example, Label, Span

TEXT = "ab " * 20


def words(first, last=None):
    return Span(3 * first, 3 * (last or first) + 2)


def label(aspect, opinion, sentiment="positive"):
    return Label(aspect and words(*aspect), words(*opinion), sentiment)


def counted(group, key):
    return {name: row[key] for name, row in group.items() if row[key]}


def test_distance_runs_between_the_outermost_words():
    gold = [label([0], [5]), label([0, 1], [5, 6]), label([10], [0]), label([0], [11, 15])]
    gold += [label([15, 16], [0]), label(None, [3, 4])]

    result = break_down([Example(TEXT, gold)], [[gold[1]]])

    assert [row["gold"] for row in result["distance"].values()] == [1, 2, 1, 1, 1]
    assert counted(result["distance"], "f1") == {"6-10": 66.67}
    assert counted(result["spans"], "gold") == {
        "single": 2,
        "multi": 3,
        "multi_aspect": 2,
        "multi_opinion": 2,
        "implicit": 1,
    }


def test_an_error_is_named_for_the_one_part_that_is_wrong():
    gold = [label([0], [1]), label([0], [5], "negative")]
    entity = [label([0], [1, 2]), label([4], [5], "negative")]
    other = [label([8], [9]), label([4], [5], "neutral"), label([0], [7], "neutral")]
    predicted = [*gold, label([0], [1], "negative"), *entity, *other]

    assert break_down([Example(TEXT, gold)], [predicted])["errors"] == {
        "entity": {"count": 2, "rate": 25.0},
        "sentiment": {"count": 1, "rate": 12.5},
        "other": {"count": 3, "rate": 37.5},
    }


def test_a_pair_model_is_scored_on_pairs():
    predicted = [label([0], [1], None), label([0], [2], None)]

    result = break_down([Example(TEXT, [label([0], [1])])], [predicted])

    assert counted(result["distance"], "correct") == {"0-5": 1}
    assert counted(result["errors"], "count") == {"entity": 1}


SPANS = st.sampled_from([[0], [0, 1], [4], [8, 9], [14], [17, 19]])
LABELS = st.builds(label, st.none() | SPANS, SPANS, st.sampled_from(SENTIMENTS))
SOME = st.lists(LABELS, max_size=3)


@given(st.lists(st.tuples(SOME, SOME, SOME), max_size=4))
def test_the_buckets_add_up_to_the_overall_counts(texts):
    gold = [both + missed for both, missed, _ in texts]
    predicted = [both + spare for both, _, spare in texts]

    result = break_down([Example(TEXT, labels) for labels in gold], predicted)

    spans = [result["spans"][name] for name in ("single", "multi", "implicit")]
    for rows in (result["distance"].values(), spans):
        sums = {key: sum(row[key] for row in rows) for key in ("correct", "gold", "predicted")}
        wrong = sum(row["count"] for row in result["errors"].values())
        assert from_counts(**sums) == score(gold, predicted)["triplet"]
        assert sums["gold"] == sum(len(set(labels)) for labels in gold)
        assert sums["correct"] + wrong == sums["predicted"]


def test_evaluate_adds_the_breakdown_only_when_asked(tmp_path):
    file = tmp_path / "test.txt"
    file.write_text("Great soup , slow service .####[([1], [0], 'POS'), ([4], [3], 'NEU')]")

    def printed(*options):
        return CliRunner().invoke(cli.app, ["evaluate", str(file), *options]).stdout

    detailed = json.loads(printed("--json", "--breakdown"))
    rows = [line.split() for line in printed("--breakdown").splitlines()]

    assert counted(detailed.pop("breakdown")["errors"], "rate") == {"sentiment": 50.0}
    assert detailed == json.loads(printed("--json"))
    assert ["single", "50.00", "50.00", "50.00", "2", "2", "1"] in rows
    assert ["sentiment", "1", "50.00"] in rows
