from datetime import date, timedelta

import pyarrow as pa
import pytest

from aste.jobs.database import connect
from aste.jobs.reporting.dates import UnclearDates, define_day_text, read_dates


@pytest.fixture
def read(tmp_path):
    def read(cells, date_format=""):
        """The periods' unit, and the label of each cell's."""
        with connect(tmp_path, "200MB") as db:
            define_day_text(db)
            db.register("cells", pa.table({"cell": cells, "n": range(len(cells))}))
            db.execute("create table reviews as select n, day_text(cell) as day from cells")
            db.execute("create table days (day text, period tinyint)")
            periods = read_dates(db, "when", date_format)
            rows = db.sql("select period from reviews left join days using (day) order by n")
            labels = dict(enumerate(periods.labels))
            return periods.unit, [labels.get(period) for (period,) in rows.fetchall()]

    return read


@pytest.mark.parametrize(
    "cells",
    [
        ["2024-03-04", "2024-03-25T23:30:00+02:00"],
        ["2024/3/4 09:00", "20240325"],
        ["3/4/2024 15:54", "3/25/2024 1:05 PM"],
        ["04.03.2024", "25.03.2024"],
        ["3/4/24", "3/25/24"],
        ["March 4, 2024", "25-Mar-24"],
        ["Mon, 4 Mar 2024 10:00:00 GMT", "March 25th, 2024 at 9:15"],
        ["1709510400", "1711324800000"],
    ],
)
def test_common_ways_of_writing_a_date_are_read(read, cells):
    assert read(cells) == ("day", ["4 Mar 2024", "25 Mar 2024"])


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["03/04/2024", "03/05/2024"], "ambiguous: in '03/04/2024'.*--date-format"),
        (["25-03-24", "26-03-24"], "ambiguous"),
        (["25/03/2024", "26/03/2024", "03/27/2024"], "two orders, as in '25/03/2024' and '03/27"),
        (["5", "5", "2024-03-04"], "mostly holds no dates, but values such as '5'"),
        ([None, " "], "is blank"),
    ],
)
def test_dates_are_never_guessed(read, cells, message):
    with pytest.raises(UnclearDates, match=message):
        read(cells)


@pytest.mark.parametrize("date_format", ["%d/%m/%Y", "%d/%m/%Y %H:%M"])
def test_a_format_settles_the_order(read, date_format):
    cells = ["03/04/2024 10:00", "2024-04-05"]

    assert read(cells, date_format) == ("day", ["3 Apr 2024", "5 Apr 2024"])


@pytest.mark.parametrize(
    ("days", "unit", "last"),
    [(200, "week", "15 Jul 2024"), (900, "month", "Jun 2026"), (2000, "quarter", "Q2 2029")],
)
def test_the_period_fits_the_range_without_its_stray_dates(read, days, unit, last):
    cells = [str(date(2024, 1, 1) + timedelta(day)) for day in range(days)]

    found, labels = read([*cells, "1970-01-01", "2099-01-01", "soon"])

    assert (found, labels[-4:]) == (unit, [last, None, None, None])
