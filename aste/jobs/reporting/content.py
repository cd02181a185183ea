"""What the page shows: a part of the counts whose size does not grow with the output."""

from collections.abc import Iterator
from typing import Any

from aste.jobs.database import Database
from aste.jobs.reporting.aspects import phrase_of
from aste.jobs.reporting.counts import ROW_BITS, VERDICTS
from aste.jobs.reporting.examples import read_examples, shortened
from aste.jobs.reporting.tables import Tables

MAX_GROUPS, MAX_ASPECTS, MAX_CELLS, MAX_RISES = 1000, 1000, 14_000, 500
# Of a scope's aspects, those with the most reviews, praise or complaints come before the rest.
LEADERS = 5
# For each cell and sentiment. Examples are those of the commonest opinions.
OPINIONS, EXAMPLES, GROUP_EXAMPLES = 8, 4, 2
SPELLINGS, GROUPS_OF_ASPECT = 8, 10
Record = dict[str, Any]

LISTED = f"""
    create table shown_rises as
    select *, negative_since - reviews_since * negative_before::double / reviews_before as excess
    from rises where scope <= {MAX_GROUPS} order by scope > 0, excess desc, scope, aspect limit {MAX_RISES};

    create table listed as
    with ranked as (
        select
            *,
            row_number() over (kind order by reviews desc, aspect) as rank,
            if(positive > 0, row_number() over (kind order by positive desc, reviews desc, aspect), null) as praised,
            if(negative > 0, row_number() over (kind order by negative desc, reviews desc, aspect), null) as criticised
        from cells where scope <= {MAX_GROUPS} window kind as (partition by scope, aspect > 0)
    )
    select
        ranked.*,
        least(rank, praised, criticised) <= {LEADERS} or since is not null as leads,
        row_number() over (
            order by since is null, not (leads or scope = 0), not leads, scope > 0, reviews desc, scope, aspect
        ) as priority
    from ranked left join shown_rises using (scope, aspect) where leads or rank <= {MAX_ASPECTS}
    qualify priority <= {MAX_CELLS}
"""
CELLS = f"""
    select scope, aspect, name, rank, reviews, {", ".join(VERDICTS)}
    from listed join aspects using (aspect) order by priority
"""
SCOPES = f"""
    with statuses as (
        select scope, histogram(status) as statuses, count(*) filter (status = 'ok' and period is null) as undated
        from in_scopes(placed) where scope <= {MAX_GROUPS} group by scope
    ), named as (select scope, count(*) as aspects from cells where aspect > 0 group by scope)
    select group_name as name, statuses, undated, coalesce(aspects, 0) as aspects
    from scopes join statuses using (scope) left join named using (scope) order by scope
"""
COMMON_OPINIONS = f"""
    select
        scope, aspect, coalesce(sentiment::text, 'unrated') as sentiment, opinion, reviews,
        row_number() over (partition by scope, aspect, sentiment order by reviews desc, merit desc) as rank,
        merit % (1::bigint << {ROW_BITS}) as row
    from opinions_of(listed) qualify rank <= {OPINIONS} order by scope, aspect, sentiment, rank
"""
COMMON_SPELLINGS = f"""
    select aspect, spelling from spellings semi join listed using (aspect)
    qualify row_number() over (partition by aspect order by triplets desc, spelling) <= {4 * SPELLINGS}
    order by aspect, triplets desc, spelling
"""
BY_GROUP = f"""
    select aspect, scope, reviews, negative from cells
    where scope between 1 and {MAX_GROUPS} and aspect in (select aspect from listed where scope = 0)
    qualify row_number() over (partition by aspect order by negative desc, reviews desc, scope)
        <= {GROUPS_OF_ASPECT}
    order by aspect, negative desc, reviews desc, scope
"""


def _records(db: Database, query: str) -> Iterator[Record]:
    for batch in db.sql(query).to_arrow_reader(10_000):
        yield from batch.to_pylist()


def _add_opinions(db: Database, tables: Tables, cells: dict[tuple[int, int], Record]) -> None:
    wanted = []
    for scope, aspect, sentiment, opinion, reviews, rank, row in db.execute(
        COMMON_OPINIONS
    ).fetchall():
        said = cells[scope, aspect]["said"].setdefault(sentiment, {"opinions": [], "examples": []})
        said["opinions"].append((shortened(opinion, 80), reviews))
        if rank <= (GROUP_EXAMPLES if scope else EXAMPLES):
            wanted.append((said["examples"], row))
    examples = read_examples(tables, {row for _, row in wanted})
    for shown, row in wanted:
        if all(review_id != examples[row][0] for review_id, _ in shown):
            shown.append(examples[row])


def _spellings(db: Database) -> dict[int, list[str]]:
    phrases: dict[int, list[str]] = {}
    for aspect, spelling in db.execute(COMMON_SPELLINGS).fetchall():
        phrases.setdefault(aspect, []).append(shortened(phrase_of(spelling), 80))
    return {aspect: list(dict.fromkeys(each))[:SPELLINGS] for aspect, each in phrases.items()}


def _cells(db: Database, tables: Tables, periods: int) -> list[Record]:
    cells = {(cell["scope"], cell["aspect"]): cell for cell in _records(db, CELLS)}
    spellings = _spellings(db)
    for (_, aspect), cell in cells.items():
        cell["name"] = shortened(cell["name"], 80)
        cell["also"] = [each for each in spellings.get(aspect, ()) if each != cell["name"].lower()]
        cell |= {"said": {}, "groups": [], "trend": [[0] * periods, [0] * periods]}
    _add_opinions(db, tables, cells)
    for aspect, *group in db.execute(BY_GROUP).fetchall():
        cells[0, aspect]["groups"].append(group)
    for scope, aspect, period, reviews, negative in db.execute("from trend_of(listed)").fetchall():
        trend = cells[scope, aspect]["trend"]
        trend[0][period], trend[1][period] = reviews, negative
    for rise in _records(db, "from shown_rises"):
        cells[rise.pop("scope"), rise.pop("aspect")]["rise"] = rise
    return list(cells.values())


def page_content(db: Database, tables: Tables, periods: int) -> Record:
    """`cells` has the most important first, so that its end can be cut off."""
    db.execute(LISTED)
    scopes = list(_records(db, SCOPES))
    for scope in scopes:
        scope |= {"name": shortened(scope["name"] or "", 120), "statuses": dict(scope["statuses"])}
    [(groups,)] = db.execute("select max(scope) from scopes").fetchall()
    compared = db.execute("select distinct scope from comparisons order by scope").fetchall()
    return {
        "scopes": scopes,
        "groups": groups,
        "compared": [scope for (scope,) in compared if scope <= MAX_GROUPS],
        "cells": _cells(db, tables, periods),
    }
