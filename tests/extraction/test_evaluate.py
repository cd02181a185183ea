import aste
from aste.records import Example, Label, Span, Triplet
from tests.support import write_labels

TEXT = "Great soup. Loved it!"
EXPLICIT = Label(Span(6, 10), Span(0, 5), "positive")
IMPLICIT = Label(None, Span(12, 17), "positive")


class FindsBoth:
    def extract(self, texts):
        return [[Triplet.of(TEXT, EXPLICIT, 0.75), Triplet.of(TEXT, IMPLICIT, 0.25)] for _ in texts]


def evaluate(folder, labelled, **options):
    file = write_labels(folder / "test.jsonl", [Example(TEXT, labels) for labels in labelled])
    return aste.evaluate(file, FindsBoth(), **options)


def test_implicit_aspects_count_only_in_a_file_that_marks_some(tmp_path):
    marked = [(EXPLICIT,), (EXPLICIT, IMPLICIT)]

    assert evaluate(tmp_path, [(EXPLICIT,)])["triplet"]["f1"] == 100
    assert evaluate(tmp_path, marked)["triplet"] == {"precision": 75, "recall": 100, "f1": 85.71}
    assert evaluate(tmp_path, marked, explicit=True)["triplet"]["f1"] == 100


def test_false_alarms_and_calibration_are_reported(tmp_path):
    scores = evaluate(tmp_path, [(EXPLICIT,), ()])

    assert scores["false_alarms"] == {"texts": 1, "count": 1, "rate": 100}
    assert scores["calibration"] == {"error": 0.25}
