"""The report as a part of `mine`: checked before the run, and never the cause of its failure."""

import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from aste.errors import AsteError
from aste.formats.output import REVIEWS, kept_names
from aste.formats.storage import Place
from aste.jobs.reporting.options import COLUMN_OPTIONS, Options
from aste.jobs.reporting.page import PAGE, stored_stamp
from aste.jobs.reporting.report import stamp_of, write_report


def plan_report(
    out: Place, given: dict[str, Any], keep: Sequence[str], texts: Sequence[str], overwrite: bool
) -> tuple[Options, list[str]]:
    """The report's options, and `keep` with the columns that they need.

    A run that starts afresh may have other input, so a remembered option adds no column to it.
    """
    remembered, afresh = Options(), overwrite or not (out / REVIEWS).is_folder()
    with suppress(AsteError):  # Damage must not stop mining. `refresh_report` tells of it.
        remembered = Options.remembered(out)
    options, kept = remembered.changed(given), kept_names(keep, texts)
    for option, name in options.unkept(kept).items():
        if afresh and option not in given:
            print(
                f"aste: the report loses {COLUMN_OPTIONS[option]} {name!r}, which this run does "
                "not keep.",
                file=sys.stderr,
            )
            options = options.changed({option: ""})
    return options, list(dict.fromkeys([*keep, *options.unkept(kept).values()]))


def refresh_report(out: Place, summary: Mapping[str, Any], options: Options) -> None:
    """Write nothing if the report is already that of this output and these options."""
    try:
        if options != Options.remembered(out):
            options.remember(out)
        if stored_stamp(out) != stamp_of(summary, options):
            write_report(out, summary, options, needs_dates=False)
            print(f"Wrote {out / PAGE}", file=sys.stderr)
    except Exception as error:  # The results are safe, whatever has gone wrong here.
        print(
            f"aste: the reviews are mined, but {PAGE} is not up to date. {error}", file=sys.stderr
        )
