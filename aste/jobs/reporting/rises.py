"""Finding the aspects whose negative share has risen by more than chance explains.

The latest periods of a cell are set against all its earlier ones in Fisher's exact test, one-sided
and on counts of reviews. Bonferroni's correction pays for trying several numbers of latest periods,
and Benjamini and Hochberg's for trying many cells: once over all reviews, and once over all groups.
"""

import numpy as np
import pyarrow as pa

from aste.jobs.database import Database

LATEST_PERIODS = (1, 2, 3, 4, 6, 9, 12, 18)
MIN_REVIEWS = 10
"""On each side of a comparison."""
FALSE_DISCOVERY_RATE = 0.05

COMPARISONS = f"""
    create view testable as from cells where reviews >= {2 * MIN_REVIEWS};
    create table comparisons as
    select
        scope, aspect, since,
        sum(reviews) filter (period < since)::int as reviews_before,
        sum(negative) filter (period < since)::int as negative_before,
        sum(reviews) filter (period >= since)::int as reviews_since,
        sum(negative) filter (period >= since)::int as negative_since
    from trend_of(testable), splits group by all
    having least(reviews_before, reviews_since) >= {MIN_REVIEWS}
"""
RISES = f"""
    create table rises as
    with best as (
        select * replace (p * count(*) over cell as p) from tested
        window cell as (partition by scope, aspect)
        qualify row_number() over (cell order by tested.p, since) = 1
    ), ranked as (
        select *, p * count(*) over family / row_number() over (family order by p) as scaled
        from best window family as (partition by scope = 0)
    )
    select
        * exclude (p, scaled),
        min(scaled) over (partition by scope = 0 order by p desc) as adjusted_p
    from ranked qualify adjusted_p <= {FALSE_DISCOVERY_RATE}
"""


def _chance(counts: pa.Table) -> np.ndarray:
    """Of at least this many negative reviews falling into the latest periods."""
    if not len(counts):
        return np.ones(0)
    from scipy.stats import hypergeom  # Takes a second, which a report without dates is spared.

    names = ("reviews_before", "negative_before", "reviews_since", "negative_since")
    before, bad_before, since, bad_since = (counts[name].to_numpy() for name in names)
    chance, rose = np.ones(len(counts)), bad_since / since > bad_before / before
    arguments = np.stack([bad_since - 1, before + since, bad_before + bad_since, since])
    chance[rose] = hypergeom.sf(*arguments[:, rose])
    return chance


def find_rises(db: Database, periods: int) -> None:
    """Fill the tables `comparisons` and `rises`."""
    splits = [periods - latest for latest in LATEST_PERIODS if latest <= periods / 2]
    db.register("splits", pa.table({"since": pa.array(splits, pa.int32())}))
    db.execute(COMPARISONS)
    counts = db.table("comparisons").to_arrow_table()
    db.register("tested", counts.append_column("p", pa.array(_chance(counts))))
    db.execute(RISES)
