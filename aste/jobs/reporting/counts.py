"""Counting reviews by aspect in DuckDB.

A *scope* is all reviews (0) or one group (from 1, the largest first). A *cell* is an aspect in a
scope. Named aspects are numbered from 1, and two others stand beside them: `IMPLICIT` and `ANY`.
"""

from collections.abc import Mapping

import pyarrow as pa

from aste.formats.output import REVIEWS, TRIPLETS
from aste.jobs.database import Database
from aste.jobs.reporting.aspects import name_aspects
from aste.jobs.reporting.tables import Tables

IMPLICIT, ANY = 0, -1
VERDICTS = ("positive", "mixed", "neutral", "negative", "unrated")
"""What one review says of an aspect, however many triplets it takes to say it."""
ROW_BITS = 40
"""The low bits of a mention's `merit` are its row, so that the best has no tie."""

REVIEW_ROWS = """
    create table reviews as
    select
        number::int as review, review_id, status, day_text(written) as day,
        if($grouped, coalesce(trim(grouped), ''), null) as group_name
    from stream
"""
SCOPES = """
    create table scopes as
    select (row_number() over (order by count(*) desc, group_name))::int as scope, group_name
    from reviews where group_name is not null group by group_name
    union all select 0, null;
    create table days (day text, period tinyint);
    create view placed as
    select review, review_id, status, scope, period
    from reviews left join scopes using (group_name) left join days using (day)
"""
ASPECTS = f"""
    create table aspects as
    select (row_number() over (order by name))::int as aspect, name from named group by name
    union all values ({IMPLICIT}, '(no aspect named)'), ({ANY}, '(any aspect)');
    create table spellings as
    select spelling, triplets, aspect from named join aspects using (name) where aspect > 0
"""
# A good example is one that the model is sure of, and is neither a fragment nor a paragraph.
MENTIONS = rf"""
    create table mentions as
    select
        review, scope, period, coalesce(spellings.aspect, {IMPLICIT}) as aspect,
        sentiment::enum('positive', 'neutral', 'negative') as sentiment,
        regexp_replace(lower(opinion), '[\s\pZ]+', ' ', 'g') as opinion,
        ((confidence * if(strlen(sentence) between 30 and 160, 1000, 700))::bigint << {ROW_BITS})
            + number as merit
    from stream join placed using (review_id) left join spellings using (spelling)
"""
CELLS = f"""
    create table stances as
    select
        review, scope, period, aspect, bool_or(sentiment = 'positive') as praises,
        bool_or(sentiment = 'negative') as complains
    from mentions group by all;
    insert into stances
    select review, scope, period, {ANY}, bool_or(praises), bool_or(complains)
    from stances group by review, scope, period;

    create macro in_scopes(name) as table
    select * replace (0 as scope) from query_table(name)
    union all select * from query_table(name) where scope is not null;

    create macro is_negative(praises, complains) as complains and not praises;
    create table cells as
    select
        scope, aspect, count(*)::int as reviews,
        count(*) filter (praises and not complains)::int as positive,
        count(*) filter (praises and complains)::int as mixed,
        count(*) filter (not praises and not complains)::int as neutral,
        count(*) filter (is_negative(praises, complains))::int as negative,
        count(*) filter (praises is null)::int as unrated
    from in_scopes(stances) group by all;

    create macro trend_of(chosen) as table
    select
        scope, aspect, period, count(*)::int as reviews,
        count(*) filter (is_negative(praises, complains))::int as negative
    from in_scopes(stances) semi join query_table(chosen) using (scope, aspect)
    where period is not null group by all;

    create macro opinions_of(chosen) as table
    select scope, aspect, sentiment, opinion, count(distinct review) as reviews, max(merit) as merit
    from in_scopes(mentions) semi join query_table(chosen) using (scope, aspect) group by all
"""


def load_reviews(db: Database, tables: Tables, group_by: str | None, dates: str | None) -> None:
    db.register(
        "stream", tables.stream(REVIEWS, "review_id", "status", grouped=group_by, written=dates)
    )
    db.execute(REVIEW_ROWS, {"grouped": bool(group_by)})
    db.execute(SCOPES)


def _name_aspects(db: Database, tables: Tables, synonyms: Mapping[str, str]) -> None:
    db.register("stream", tables.stream(TRIPLETS, "aspect"))
    query = "select aspect, count(*) from stream where aspect is not null group by aspect"
    spellings = dict(db.execute(query).fetchall())
    names = name_aspects(spellings, synonyms)
    columns = [list(spellings), list(spellings.values()), [names[each] for each in spellings]]
    schema = pa.schema({"spelling": pa.string(), "triplets": pa.int64(), "name": pa.string()})
    db.register("named", pa.table(columns, schema=schema))
    db.execute(ASPECTS)


def count_aspects(db: Database, tables: Tables, synonyms: Mapping[str, str]) -> None:
    """Follows `load_reviews`, and `read_dates` if there are dates."""
    _name_aspects(db, tables, synonyms)
    columns = ("review_id", "sentence", "opinion", "sentiment", "confidence")
    db.register("stream", tables.stream(TRIPLETS, *columns, spelling="aspect"))
    # DuckDB takes a stream for small, and would hold all of it in a join's hash table.
    db.execute("set disabled_optimizers = 'join_order, build_side_probe_side'")
    db.execute(MENTIONS)
    db.execute("reset disabled_optimizers")
    db.execute(CELLS)
