import csv
import datetime
import gzip
import json
import tracemalloc
from io import BytesIO, StringIO

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from aste import AsteError
from aste.formats.reviews import (
    Columns,
    Row,
    delimited,
    excel,
    is_review_file,
    json_records,
    plain,
    read_reviews,
)

CLEAN = 'id,review text,stars\n007,"Good soup, hot;\nvery",4.50\n008,,1\n'
OBJECTS = (
    '{"id": "007", "text": "Good soup, hot;\\nvery", "stars": 4.50}',
    '{"id": "008", "text": null, "stars": 1}',
)
ARRAY = f"[{','.join(OBJECTS)}]"
TABLE = [["id", "review text", "stars"], ["007", "Good soup, hot;\nvery", "4.50"], ["008", None, 1]]
EXPECTED = [Row("007", ("Good soup, hot;\nvery",), ("4.50",)), Row("008", ("",), ("1",))]
ID_AND_STARS = Columns(id="id", keep=["stars"])
PLAIN = Columns()
seeded = settings(derandomize=True, deadline=None, max_examples=150)


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reviews")

    def read(name, content, columns=PLAIN, encoding="utf-8"):
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return list(read_reviews(folder / name, columns, encoding, f"s3://shop/{name}"))

    return read


def workbook(hidden=(), **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name in hidden else "visible"
        for row in rows:
            sheet.append(row)
    book.save(content := BytesIO())
    return content.getvalue()


def parquet(**columns):
    pq.write_table(pa.table(columns), content := BytesIO())
    return content.getvalue()


def bare(*texts):
    return [Row(None, None if text is None else (text,), ()) for text in texts]


def cases(*rows):
    """Name each case by its place and its file, since a workbook's bytes make no name."""
    return [pytest.param(*row, id=f"{number}-{row[0]}") for number, row in enumerate(rows)]


@pytest.mark.parametrize(
    ("name", "content"),
    cases(
        ("a.csv", CLEAN),
        ("A.CSV", "\ufeff" + CLEAN),
        ("a.csv.gz", gzip.compress(CLEAN.encode())),
        ("a.csv", 'id;REVIEW TEXT ;Stars\r\n007;"Good soup, hot;\nvery";4.50\r\n008;;1\r\n'),
        ("a.tsv", 'id\treview_text\tstars\n007\t"Good soup, hot;\nvery"\t4.50\n008\t\t1\n'),
        ("a.csv", "Reviews\n\n" + CLEAN + "\n,,\n"),
        ("a.csv", "Reviews,,\n,,\n" + CLEAN),
        ("a.csv", 'id, text, stars\n007, "Good soup, hot;\nvery", 4.50\n008, , 1\n'),
        ("a.csv", "Comments, March\n" + CLEAN),
        ("a.csv", 'sep=;\nid;text;stars\n007;"Good soup, hot;\nvery";4.50\n008;;1\n'),
        ("a.csv", '\ufeff"sep=^"\r\nid^text^stars\n007^"Good soup, hot;\nvery"^4.50\n008^^1\n'),
        ("a.csv", 'id,text,stars\r007,"Good soup, hot;\nvery",4.50\r008,,1\r'),
        ("a.csv", 'id,text,stars\n007,"Good soup, hot;\nvery",4.50\r008,,1\r'),
        ("a.csv", 'id,text,stars\r\r\n007,"Good soup, hot;\nvery",4.50\r\r\n008,,1\r\r\n'),
        ("a.jsonl", "\ufeff" + "\n\n".join(OBJECTS)),
        ("a.json", "\r\n".join(OBJECTS)),
        ("a.json", ARRAY),
        ("a.json.gz", gzip.compress(ARRAY.encode())),
        ("a.json", '{"reviews": [\n' + ",\n".join(OBJECTS) + "\n]}"),
        ("a.json", f'{{"reviews": 2, "tags": ["a"], "errors": [], "page": {{"items": {ARRAY}}}}}'),
        ("a.xlsx", workbook(Sheet=TABLE)),
        ("a.xls", workbook(Sheet=TABLE)),
        ("a.xlsx.gz", gzip.compress(workbook(Sheet=TABLE))),
        ("a.xlsx", workbook(Sheet=[["Reviews"], [], *([None, *row] for row in TABLE), [" "]])),
        (
            "a.xlsx",
            workbook(
                Summary=[["Reviews", 2], ["Stars", 2.75]],
                March=TABLE[:2],
                Blank=[],
                Old=TABLE,
                April=[TABLE[0][::-1], [], TABLE[2][::-1]],
                hidden=["Old"],
            ),
        ),
    ),
)
def test_a_file_as_people_save_it_reads_as_the_clean_one(read, name, content):
    assert read(name, content, ID_AND_STARS) == EXPECTED


@pytest.mark.parametrize(
    ("name", "content", "texts"),
    cases(
        ("a.txt", "Good, hot\r\n\r\nBad\r\n", ["Good, hot", "Bad"]),
        ("a.csv", 'review\nGood, hot\n""\n"Bad; cold"\n', ["Good, hot", "", "Bad; cold"]),
        ("a.csv", "review\nGood, hot\nBad, cold\nOk, dry\n", ["Good, hot", "Bad, cold", "Ok, dry"]),
        ("a.csv", 'text,n\nGood, hot,1\n"Bad" soup,2\nFine\n', [None, None, "Fine"]),
        ("a.csv", "Comments, March\nPrice, EUR;text\n1,50;Good\n2,50;Bad\n", ["Good", "Bad"]),
        ("a.csv", "Comments, March\nreview\nGood, hot\n", ["Good, hot"]),
        ("a.csv", "type,body\nreview,Good,\nreview,Bad,\n", ["Good", "Bad"]),
        ("a.csv", "n,text\n1,Good\r<br/>hot\n2,Bad\n", ["Good\r<br/>hot", "Bad"]),
        ("a.csv", "text,n\nGood\r\rhot,1\nBad,2\n", ["Good\r\rhot", "Bad"]),
        (
            "a.jsonl",
            '{"text": "a\n[1]\n{"text": 5}\n{"text": "\\ud83d"}\n{"text": NaN}\n{"text": "a"} x',
            [None, None, "5", "\ufffd", "", None],
        ),
        ("a.json", '{"text": "a\n{"text": "b"}\n{"text": "c"}\n', [None, "b", "c"]),
        ("a.json", '[{"text": "Good"}, 7, {}]', ["Good", None, ""]),
        ("a.json", '["Good", null, 1.50]', ["Good", "", "1.50"]),
        ("a.json", '{"shop": "A", "reviews": ["Good", "Bad"]}', ["Good", "Bad"]),
        ("a.json", '{"count": 1, "data": ["Good"]}', ["Good"]),
        ("a.json", '{"text": "Good", "tags": ["soup", "tea"]}', ["Good"]),
        ("a.json", '{"n": [1, 2], "text": ["Good", "Bad"]}', ["Good", "Bad"]),
        ("a.json", '[{"opinion": "Good"}]', ["Good"]),
        ("a.jsonl", '{"opinion": "Good"}', ["Good"]),
        ("a.parquet", parquet(opinion=["Good"]), ["Good"]),
        ("a.json", '{"reviews": [], "shops": [{"name": "A"}]}', []),
        *((name, " \n", []) for name in ("a.csv", "a.json", "a.jsonl", "a.txt")),
    ),
)
def test_every_review_gets_a_row_even_if_broken(read, name, content, texts):
    assert read(name, content) == bare(*texts)


@pytest.mark.parametrize("orient", ["columns", "records", "index", "split", "table"])
@pytest.mark.parametrize("indent", [0, 2])
def test_json_from_pandas_is_read(read, orient, indent):
    frame = pd.DataFrame(TABLE[1:], columns=TABLE[0])

    assert read("a.json", frame.to_json(orient=orient, indent=indent), ID_AND_STARS) == EXPECTED


def test_parquet_values_of_any_type_become_text(read):
    content = parquet(id=[7, None], text=[b"Good", None], stars=[[1, 2], None])

    assert read("a.parquet", content, ID_AND_STARS) == [
        Row("7", ("Good",), ("[1, 2]",)),
        Row(None, ("",), (None,)),
    ]


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (7.0, "7"),
        (123456789012345, "123456789012345"),
        (4.1, "4.1"),
        (True, "true"),
        ("#N/A", "#N/A"),
        (datetime.date(2024, 1, 2), "2024-01-02"),
        (datetime.datetime(2024, 1, 2, 3, 4), "2024-01-02T03:04:00"),
    ],
)
def test_excel_values_become_text(read, value, text):
    content = workbook(Sheet=[["text", "value"], ["Good", value]])

    assert read("a.xlsx", content, Columns(keep=["value"])) == [Row(None, ("Good",), (text,))]


@pytest.mark.parametrize(
    ("name", "content"),
    cases(
        ("a.csv", "Title\n\nbody,id,title\nHot,1,Good\nCold, \n"),
        ("a.jsonl", '{"body": "Hot", "id": 1, "title": "Good"}\n{"body": "Cold", "id": ""}'),
        ("a.parquet", parquet(body=["Hot", "Cold"], id=[1, None], title=["Good", None])),
        ("a.xlsx", workbook(Sheet=[["body", "id", "title"], ["Hot", 1, "Good"], ["Cold"]])),
    ),
)
def test_several_text_columns_come_in_the_order_asked_for(read, name, content):
    assert read(name, content, Columns(["Title", "body"], "id")) == [
        Row("1", ("Good", "Hot"), ()),
        Row(None, ("", "Cold"), ()),
    ]


def test_the_only_column_of_a_csv_is_read_once_it_is_named(read):
    content = "Opinion\nGood, hot\nBad\n"

    assert read("a.csv", content, Columns(["opinion"])) == bare("Good, hot", "Bad")


@seeded
@given(
    texts=st.lists(st.text("ab ,;|\t\"'\r\né", max_size=30), max_size=45),
    separator=st.sampled_from(",;\t|"),
    title=st.sampled_from(["", "Reviews\n\n", "Comments, March\n", "Export; 2024\nShop: A, B\n"]),
    header=st.permutations(["n", "Review Text", "Price, EUR"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_any_cells_come_back_whole(read, texts, separator, title, header, quoting):
    file = StringIO()
    writer = csv.DictWriter(file, header, delimiter=separator, quoting=quoting)
    writer.writeheader()
    writer.writerows({"n": 1, "Review Text": text, "Price, EUR": "4,50"} for text in texts)

    assert read("any.csv", title + file.getvalue()) == bare(*texts)


@seeded
@given(
    texts=st.lists(st.text(max_size=20), max_size=12),
    write=st.sampled_from([
        json.dumps,
        lambda texts: json.dumps([{"text": text} for text in texts], indent=0),
        lambda texts: json.dumps({"data": [{"text": text} for text in texts]}, indent=1),
        lambda texts: "\n".join(json.dumps({"text": text}, ensure_ascii=False) for text in texts),
    ]),
)  # fmt: skip
def test_any_texts_come_back_whole_from_any_shape_of_json(read, texts, write):
    assert read("any.json", write(texts)) == bare(*texts)


@seeded
@given(
    name=st.sampled_from(["a.csv", "a.json", "a.jsonl"]),
    pieces=st.lists(st.sampled_from([*'{}[]:,;"\r\n 1', '"text"', '{"text":', "[]", "{}", "sep="])),
)
def test_any_jumble_gives_rows_or_a_message(read, name, pieces):
    try:
        rows = read(name, "".join(pieces))
    except AsteError as error:
        assert str(error).startswith(f"s3://shop/{name}: ")
    else:
        assert all(isinstance(text, str) for row in rows for text in row.texts or ())


@pytest.mark.parametrize(
    ("name", "content", "columns", "message"),
    cases(
        ("a.csv", "review,comment\na,b\n", PLAIN, "'review' and 'comment'.*--text-column.*repeat"),
        ("a.csv", "text,text\na,b\n", PLAIN, "Rename all but one"),
        ("a.csv", "id;words\n1;a\n", PLAIN, "--text-column one of: 'id', 'words'"),
        ("a.csv", "Reviews\nMay\n\nid;words\n1;a\n2;b\n", PLAIN, "one of: 'id', 'words'"),
        ("a.csv", "type,words\nreview,Good\nreview,Bad\n", PLAIN, "one of: 'type', 'words'"),
        ("a.csv", "Tasty\nGood, hot\nBad\n", PLAIN, "'Tasty' could be .* the first review"),
        ("a.csv", "\n" * 30 + CLEAN, PLAIN, "no header in the first 30 rows"),
        ("a.csv", CLEAN, Columns(["review text", "body"]), "no column 'body'.*'review text'"),
        ("a.csv", CLEAN, Columns(keep=["price"]), "no column 'price'. Give --keep"),
        ("a.csv", 'n,text\n1,ok\n2,"open\n3,lost\n', PLAIN, "line 3 opens a quote"),
        ("a.csv", "text\ncafé\n".encode("cp1252"), PLAIN, "not utf-8 text.*--encoding"),
        ("a.csv", CLEAN.encode("utf-16-le"), PLAIN, "not utf-8 text.*--encoding"),
        ("a.csv.gz", gzip.compress(CLEAN.encode())[:-9], PLAIN, "ended before"),
        ("a.txt", "Good\n", Columns(["title", "body"]), "no column for"),
        ("a.json", '["Good"]', ID_AND_STARS, "only texts, and no column for --id-column"),
        ("a.json", ARRAY[:-1], PLAIN, "neither one JSON document.*line 1"),
        ("a.json", '[["Good", 1]]', PLAIN, "expected an array of objects"),
        ("a.json", f'{{"new": {ARRAY}, "old": {ARRAY}}}', PLAIN, "'new' and 'old' could each"),
        ("a.json", f'{{"text": "A", "replies": {ARRAY}}}', PLAIN, "'replies' and the outer"),
        ("a.json", '{"data": [{"n": 1, "words": "a"}]}', PLAIN, "one of: 'n', 'words'"),
        ("a.json", '{"words": "a", "tags": ["b"]}', PLAIN, "one of: 'words', 'tags'"),
        ("a.json", f'[{{"shop": 1, "reviews": {ARRAY}}}]', PLAIN, "'reviews' holds objects"),
        ("a.jsonl", ARRAY, PLAIN, "must be named .json"),
        ("a.xlsx", workbook(May=[["Reviews"], ["n", "words"], [1, "a"]]), PLAIN, "'n', 'words'"),
        ("a.xlsx", workbook(May=[["Tasty"], ["Bad"]]), PLAIN, "'May', 'Tasty' could be"),
        ("a.xlsx", workbook(May=TABLE, June=[["text"]]), ID_AND_STARS, "'June', there is no col"),
        ("a.xlsx", workbook(May=TABLE)[:-50], PLAIN, "damaged, protected by a password"),
        ("a.xls", CLEAN, PLAIN, "or no workbook"),
        ("a.parquet", CLEAN, PLAIN, "Parquet"),
        ("a.pdf", CLEAN, PLAIN, "expected a file named .csv"),
    ),
)
def test_an_ambiguous_file_is_refused_with_the_cause(read, name, content, columns, message):
    with pytest.raises(AsteError, match=f"s3://shop/{name}.*{message}"):
        read(name, content, columns)


def test_another_encoding_can_be_named(read):
    assert read("a.csv", CLEAN.encode("utf-16"), ID_AND_STARS, "utf-16") == EXPECTED


LINE_FORMATS = [
    ("a.csv", "n,text\n", '1,"{}"\n'),
    ("a.jsonl", "", '{{"text": "{}"}}\n'),
    ("a.json", "", '{{"text": "{}"}}\n'),
    ("a.txt", "", "{}\n"),
]


@pytest.mark.parametrize(("name", "header", "line"), LINE_FORMATS)
def test_a_review_of_megabytes_is_one_row_and_the_file_goes_on(read, name, header, line):
    texts = ["Good, hot. " * 300_000, "Bad"]

    assert read(name, header + "".join(map(line.format, texts))) == bare(*texts)


@pytest.mark.parametrize(("name", "header", "line"), LINE_FORMATS)
def test_a_long_file_is_never_held_in_memory(tmp_path, name, header, line):
    (tmp_path / name).write_text(header + line.format("Good soup. " * 100) * 5000)

    tracemalloc.start()
    count = sum(1 for _ in read_reviews(tmp_path / name, PLAIN, "utf-8", name))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()

    assert count == 5000
    assert peak < (tmp_path / name).stat().st_size / 5


@pytest.mark.parametrize(
    ("name", "content", "message"),
    cases(
        ("a.txt", "Good\n" + "a" * 9000, "line 2 is longer than the limit of 8,000"),
        ("a.csv", 'text\n"' + ("a" * 99 + "\n") * 90, "a cell is too long"),
        ("a.json", json.dumps(["Good"] * 2000), "limit of 8,000 characters.*JSON Lines"),
        ("a.json", json.dumps(["Good"] * 2000, indent=1), "limit of 8,000 characters.*JSON Lines"),
        ("a.xlsx", workbook(Sheet=TABLE), "unpacks to more than the limit of 8,000 bytes.*CSV"),
    ),
)
def test_input_past_a_limit_is_refused(read, monkeypatch, name, content, message):
    monkeypatch.setattr(plain, "MAX_LINE_CHARACTERS", 8000)
    monkeypatch.setattr(delimited, "MAX_LINE_CHARACTERS", 8000)
    monkeypatch.setattr(json_records, "MAX_DOCUMENT_CHARACTERS", 8000)
    monkeypatch.setattr(excel, "MAX_WORKBOOK_BYTES", 8000)
    before = csv.field_size_limit()

    with pytest.raises(AsteError, match=message):
        read(name, content)
    csv.field_size_limit(before)


def test_a_stray_cell_in_a_sheets_far_corner_is_refused(read):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = "text", "stray"
    book.save(content := BytesIO())

    with pytest.raises(AsteError, match="spans too many cells"):
        read("a.xlsx", content.getvalue())


def test_review_files_are_known_by_name():
    names = ["a.CSV", "b/a.json.gz", "a.ods", "b/~$a.xlsx", "a.png", "a.gz", "csv"]

    assert list(filter(is_review_file, names)) == names[:3]
