"""What the page shows: a part of the counts whose size does not grow with the output."""

from typing import Any

from aste.jobs.database import Database
from aste.jobs.reporting.aspects import phrase_of
from aste.jobs.reporting.counts import ROW_BITS, VERDICTS
from aste.jobs.reporting.examples import read_examples, shortened
from aste.jobs.reporting.tables import Tables

MAX_GROUPS, MAX_ASPECTS, MAX_CELLS, MAX_RISES = 1000, 1000, 14_000, 500
# The list over all reviews grows by this many aspects for each that a group's list gains.
OVERALL_PACE = 200
# For each cell and sentiment, over all reviews and in a group. An example shows a common opinion.
OPINIONS, GROUP_OPINIONS, EXAMPLES, GROUP_EXAMPLES = 8, 5, 4, 2
SPELLINGS, GROUPS_OF_ASPECT = 8, 10
Record = dict[str, Any]

# An aspect's `depth` is its best place by reviews, by praise or by complaints.
LISTED = f"""
    create table shown_rises as
    select *, negative_since - reviews_since * negative_before::double / reviews_before as excess
    from rises where scope <= {MAX_GROUPS}
    order by scope > 0, excess desc, scope, aspect limit {MAX_RISES};

    create table listed as
    with ranked as (
        select *, row_number() over (kind order by reviews desc, aspect) as rank, least(
            rank,
            row_number() over (kind order by positive desc, reviews desc, aspect),
            row_number() over (kind order by negative desc, reviews desc, aspect)
        ) as depth
        from cells where scope <= {MAX_GROUPS} window kind as (partition by scope, aspect > 0)
    )
    select ranked.*, row_number() over (
        order by
            since is null, if(scope = 0, depth // {OVERALL_PACE}, depth),
            reviews desc, scope, aspect
    ) as priority
    from ranked left join shown_rises using (scope, aspect)
    where depth <= {MAX_ASPECTS} or since is not null qualify priority <= {MAX_CELLS}
"""
CELLS = f"""
    select scope, aspect, name, rank, reviews, {", ".join(VERDICTS)}
    from listed join aspects using (aspect) order by priority
"""
SCOPES = f"""
    with statuses as (
        select
            scope, histogram(status) as statuses,
            count(*) filter (status = 'ok' and period is null) as undated
        from in_scopes(placed) where scope <= {MAX_GROUPS} group by scope
    ), named as (select scope, count(*) as aspects from cells where aspect > 0 group by scope)
    select group_name as name, statuses, undated, coalesce(aspects, 0) as aspects
    from scopes join statuses using (scope) left join named using (scope) order by scope
"""
COMMON_OPINIONS = f"""
    with ranked as (
        select *, row_number() over (
            partition by scope, aspect, sentiment order by reviews desc, merit desc
        ) as rank
        from opinions_of(listed) qualify rank <= if(scope = 0, {OPINIONS}, {GROUP_OPINIONS})
    )
    select
        scope, aspect, coalesce(sentiment::text, 'unrated'), opinion, reviews,
        if(rank <= if(scope = 0, {EXAMPLES}, {GROUP_EXAMPLES}), merit % {2**ROW_BITS}, null)
    from ranked order by scope, aspect, sentiment, rank
"""
COMMON_SPELLINGS = f"""
    select aspect, spelling from spellings semi join listed using (aspect)
    window commonest as (partition by aspect order by triplets desc, spelling)
    qualify row_number() over commonest <= {4 * SPELLINGS} order by aspect, triplets desc, spelling
"""
BY_GROUP = f"""
    select aspect, scope, reviews, negative from cells
    where scope between 1 and {MAX_GROUPS} and aspect in (select aspect from listed where scope = 0)
    qualify row_number() over (partition by aspect order by negative desc, reviews desc, scope)
        <= {GROUPS_OF_ASPECT}
    order by aspect, negative desc, reviews desc, scope
"""


def _records(db: Database, query: str) -> list[Record]:
    names = [column[0] for column in db.execute(query).description]
    return [dict(zip(names, row, strict=True)) for row in db.fetchall()]


def _add_opinions(db: Database, tables: Tables, cells: dict[tuple[int, int], Record]) -> None:
    wanted = []
    for scope, aspect, sentiment, opinion, reviews, row in db.execute(COMMON_OPINIONS).fetchall():
        said = cells[scope, aspect]["said"].setdefault(sentiment, {"opinions": [], "examples": []})
        said["opinions"].append((shortened(opinion, 80), reviews))
        if row is not None:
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
    """`cells` has the most important first, so that its end can give way."""
    db.execute(LISTED)
    scopes = _records(db, SCOPES)
    for scope in scopes:
        scope["name"] = shortened(scope["name"] or "", 120)
    [(groups,)] = db.execute("select max(scope) from scopes").fetchall()
    compared = db.execute("select distinct scope from comparisons order by scope").fetchall()
    return {
        "scopes": scopes,
        "groups": groups,
        "compared": [scope for (scope,) in compared if scope <= MAX_GROUPS],
        "cells": _cells(db, tables, periods),
    }
