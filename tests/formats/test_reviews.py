import csv
import gzip

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from aste import AsteError
from aste.formats.reviews import Columns, Row, read_reviews

CLEAN = 'id,review text,stars\n007,"Good soup, hot;\nvery",4.50\n008,,1\n'
EXPECTED = [Row("007", ("Good soup, hot;\nvery",), ("4.50",)), Row("008", ("",), ("1",))]
ID_AND_STARS = Columns(id="id", keep=["stars"])


def read(path, content, columns=ID_AND_STARS, encoding="utf-8-sig"):
    if content is not None:
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return list(read_reviews(path, columns, encoding, path.name))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", CLEAN),
        ("A.CSV", "\ufeff" + CLEAN),
        ("a.csv.gz", gzip.compress(CLEAN.encode())),
        ("a.csv", 'id;REVIEW TEXT ;Stars\r\n007;"Good soup, hot;\nvery";4.50\r\n008;;1\r\n'),
        ("a.tsv", 'id\treview_text\tstars\n007\t"Good soup, hot;\nvery"\t4.50\n008\t\t1\n'),
        ("a.csv", "Reviews\n\n" + CLEAN + "\n,,\n"),
        ("a.csv", "Reviews,,\n,,\n" + CLEAN),
        ("a.csv", 'id, text, stars\n007, "Good soup, hot;\nvery", 4.50\n008, , 1\n'),
        ("a.csv", "Comments, March\n" + CLEAN),
        (
            "a.jsonl",
            '{"id": "007", "text": "Good soup, hot;\\nvery", "stars": 4.50}\n\n'
            '{"id": "008", "text": null, "stars": 1}',
        ),
    ],
)
def test_a_file_as_people_save_it_reads_as_the_clean_one(tmp_path, name, content):
    assert read(tmp_path / name, content) == EXPECTED


def test_parquet_values_of_any_type_become_text(tmp_path):
    table = pa.table({"id": [7, None], "text": ["Good", None], "stars": [[1, 2], None]})
    pq.write_table(table, tmp_path / "a.parquet")

    assert read(tmp_path / "a.parquet", None) == [
        Row("7", ("Good",), ("[1, 2]",)),
        Row(None, ("",), (None,)),
    ]


@pytest.mark.parametrize(
    ("name", "content", "texts"),
    [
        ("a.txt", "Good, hot\r\n\r\nBad\r\n", ["Good, hot", "Bad"]),
        ("a.csv", 'review\nGood, hot\n""\n"Bad; cold"\n', ["Good, hot", "", "Bad; cold"]),
        ("a.csv", 'text,n\nGood, hot,1\n"Bad" soup,2\nFine\n', [None, None, "Fine"]),
        (
            "a.jsonl",
            '{"text": "a\n[1]\n{"text": 5}\n{"text": "\\ud83d"}',
            [None, None, "5", "\ufffd"],
        ),
    ],
)
def test_every_review_gets_a_row_even_if_broken(tmp_path, name, content, texts):
    assert read(tmp_path / name, content, Columns()) == [
        Row(None, None if text is None else (text,), ()) for text in texts
    ]


@given(
    texts=st.lists(st.text('ab ,;|\t"\r\né', max_size=30), max_size=40),
    separator=st.sampled_from(",;\t|"),
)
def test_any_cells_come_back_whole(tmp_path_factory, texts, separator):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=separator).writerows([("n", "text"), *enumerate(texts)])

    assert [row.texts[0] for row in read(path, None, Columns())] == texts


@pytest.mark.parametrize(
    ("content", "columns", "message"),
    [
        ("review,comment\na,b\n", Columns(), "'review' and 'comment'.*--text-column"),
        ("id;words\n1;a\n", Columns(), "--text-column one of: 'id', 'words'"),
        (CLEAN, Columns(text=["body"]), "no column 'body'.*'review text'"),
        (CLEAN, Columns(keep=["price"]), "no column 'price'. Give --keep"),
        ('n,text\n1,ok\n2,"open\n3,lost\n', Columns(), "line 3 opens a quote"),
        ("text\ncafé\n".encode("cp1252"), Columns(), "not utf-8 text.*--encoding"),
    ],
)
def test_an_ambiguous_file_is_refused_with_the_cause(tmp_path, content, columns, message):
    with pytest.raises(AsteError, match=f"a.csv.*{message}"):
        read(tmp_path / "a.csv", content, columns)


def test_another_encoding_can_be_named(tmp_path):
    assert read(tmp_path / "a.csv", CLEAN.encode("utf-16"), encoding="utf-16") == EXPECTED
