"""Reading a kept column as dates, and dividing their range into periods."""

import re
from datetime import date, timedelta
from typing import NamedTuple

import duckdb

from aste.errors import AsteError
from aste.jobs.database import Database

MAX_PERIODS = 40
LABELS = {
    "day": "{0.day} {0:%b %Y}",
    "week": "{0.day} {0:%b %Y}",
    "month": "{0:%b %Y}",
    "quarter": "Q{1} {0:%Y}",
    "year": "{0:%Y}",
}
# These match a date without its time, and with one space for each run of separators.
CERTAIN = ["%Y %m %d", "%Y%m%d", "%Y %m"]
NAMED = [
    layout.format(month=month, year=year)
    for layout in ("{month} %d {year}", "%d {month} {year}")
    for month in ("%b", "%B")
    for year in ("%y", "%Y")
] + ["%b %Y", "%B %Y"]
ORDERS = {
    "day_first": ["%d %m %y", "%d %m %Y"],
    "month_first": ["%m %d %y", "%m %d %Y"],
    "year_first": ["%y %m %d"],
}
TIME_FORMAT = re.compile(r"[ T,]+(at )?%-?[HI]:.*")
# The share of dates that may contradict the order of day and month, as slips of the pen.
SLIPS = 0.01

READINGS = r"""
    create macro day_text(text) as case
        when regexp_full_match(text, '\d{9,10}(\.\d+)?')
            then epoch_ms(text::double::bigint * 1000)::date::text
        when regexp_full_match(text, '\d{12,13}') then epoch_ms(text::bigint)::date::text
        else regexp_replace(trim(text), '[ T,]+(at )?\d\d?:\d\d.*', '')
    end;
    create macro bare(text) as (text)
        .regexp_replace('(?i)^(mon|tue|wed|thu|fri|sat|sun)\w*,? ', '')
        .regexp_replace('(\d)(st|nd|rd|th)\b', '\1')
        .regexp_replace('[-/., ]+', ' ', 'g');
    create macro plausible(moment) as if(year(moment) between 1971 and 2199, moment::date, null)
"""
WRITTEN = r"""
    create table written as
    with texts as (select day, count(*) as reviews from reviews where day != '' group by day)
    select
        day, reviews,
        coalesce(
            if(regexp_matches(day, '^\d{4}'), plausible(try_strptime(bare(day), $certain)), null),
            plausible(try_strptime(bare(day), $named))
        ) as date,
        plausible(try_strptime(bare(day), $day_first)) as day_first,
        plausible(try_strptime(bare(day), $month_first)) as month_first,
        plausible(try_strptime(bare(day), $year_first)) as year_first
    from texts
"""
# A stray date, years from the rest, would squeeze the trend into one period.
RANGE = """
    with dated as (select date from reviews join written using (day) where date is not null),
    bulk as (select quantile_disc(date, 0.01) as low, quantile_disc(date, 0.99) as high from dated),
    fence as (select low, high, greatest((high - low) // 2, 31)::int as slack from bulk)
    select min(date), max(date) from dated, fence where date between low - slack and high + slack
"""
STARTS = """
    select distinct date_trunc($unit, day)::date as start
    from generate_series($first::date, $last::date, interval 1 day) as days(day) order by start
"""


class UnclearDates(AsteError):
    """The column cannot be read as dates without a guess."""


class Periods(NamedTuple):
    unit: str
    starts: list[date]

    @property
    def labels(self) -> list[str]:
        return [LABELS[self.unit].format(start, (start.month + 2) // 3) for start in self.starts]


def check_format(date_format: str) -> None:
    """A format must keep the year and month of a date that is written with it."""
    probe = date(2024, 3, 25)
    try:
        with duckdb.connect() as db:
            query = "select try_strptime(strftime($probe::timestamp, $format), $format)::date"
            [(read,)] = db.execute(query, {"probe": probe, "format": date_format}).fetchall()
    except duckdb.Error:
        read = None
    if not (read and abs(read - probe) < timedelta(31)):
        raise AsteError(f"--date-format {date_format!r} is not a format such as %d/%m/%Y.")


def _example(db: Database, condition: str) -> tuple[str, int]:
    """The commonest date that meets the condition, and how many reviews have such a date."""
    query = "select first(day order by reviews desc, day), sum(reviews) from written"
    [(day, reviews)] = db.execute(f"{query} where {condition}").fetchall()
    return day, reviews or 0


def _settle_order(db: Database, column: str) -> None:
    """Read dates such as 03/04/2024 in the one order that fits the whole column."""
    fits = {order: _example(db, f"date is null and {order} is not null")[1] for order in ORDERS}
    best, *others = sorted(ORDERS, key=lambda order: -fits[order])
    advice = "Say which with --date-format, such as %d/%m/%Y or %m/%d/%Y."
    for other in others:
        day, reviews = _example(db, f"date is null and {best} != {other}")
        if reviews and fits[other] == fits[best]:
            raise UnclearDates(
                f"The dates in {column!r} are ambiguous: in {day!r}, the day and the month could "
                f"be in more than one order. {advice}"
            )
        day, reviews = _example(db, f"date is null and {best} is null and {other} is not null")
        if reviews > SLIPS * fits[best]:
            usual, _ = _example(db, f"date is null and {other} is null and {best} is not null")
            raise UnclearDates(
                f"The dates in {column!r} are in two orders, as in {usual!r} and {day!r}. {advice}"
            )
    db.execute(f"update written set date = {best} where date is null")


def define_day_text(db: Database) -> None:
    """`day_text(cell)` drops the time of day, which leaves few distinct texts to be read."""
    db.execute(READINGS)


def read_dates(db: Database, column: str, date_format: str) -> Periods:
    """Fill the table `days` with the `period` of each `day` of `reviews` that has one."""
    db.execute(WRITTEN, {"certain": CERTAIN, "named": NAMED, **ORDERS})
    if date_format:
        formats = [date_format, TIME_FORMAT.sub("", date_format)]
        read = "plausible(try_strptime(day, $formats))"
        db.execute(f"update written set date = coalesce({read}, date)", {"formats": formats})
    else:
        _settle_order(db, column)
    (day, unread), (_, readable) = _example(db, "date is null"), _example(db, "date is not null")
    if unread > readable or not readable:
        found = f"mostly holds no dates, but values such as {day[:60]!r}" if unread else "is blank"
        raise UnclearDates(
            f"The column {column!r} {found}. Choose another --date-column, or describe its dates "
            "with --date-format, such as %d/%m/%Y."
        )
    [(first, last)] = db.execute(RANGE).fetchall()
    for unit in LABELS:
        starts = db.execute(STARTS, {"unit": unit, "first": first, "last": last}).fetchall()
        if len(starts) <= MAX_PERIODS:
            break
    periods = Periods(unit, [start for (start,) in starts])
    db.execute(
        """insert into days select day, list_position($starts, date_trunc($unit, date)::date) - 1
        from written where date between $first and $last""",
        {"starts": periods.starts, "unit": unit, "first": first, "last": last},
    )
    return periods
