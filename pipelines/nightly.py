"""Mine what is new with the model that a registry alias points to.

    python pipelines/nightly.py s3://bucket/reviews --out s3://bucket/mined --id-column id

Each model version has its own output, OUT/NAME-VERSION. So promoting a model mixes no results and
destroys none, and going back to an earlier one mines only what that has missed. OUT/current names
the folder of the last run that succeeded. The exit code is that of `aste mine`.
"""

import argparse
import re
import sys

import aste
from aste.formats.storage import Place
from aste.jobs.registry import aliased_version
from aste.jobs.reporting.options import REMEMBERED


def hand_on_report_options(root: Place, folder: str) -> None:
    """Another version's output goes on with the report's options, unless it has its own."""
    if (root / "current").is_file():
        last = root / (root / "current").read().decode().strip() / REMEMBERED
        if last.is_file() and not (root / folder / REMEMBERED).is_file():
            (root / folder / REMEMBERED).write(last.read())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("inputs", nargs="+")
    parser.add_argument("--out", required=True)
    parser.add_argument("--model", default="models:/aste@champion")
    parser.add_argument("--text-column", action="append")
    parser.add_argument("--id-column")
    parser.add_argument("--latest", action="store_true")
    parser.add_argument("--keep", action="append", default=[])
    for option in ("--group-by", "--date-column", "--date-format", "--synonyms"):
        parser.add_argument(option)
    options = vars(parser.parse_args())
    if not (uri := re.fullmatch(r"models:/([^/@]+)@(.+)", options.pop("model"))):
        parser.error("--model takes a registry alias, such as models:/aste@champion")

    name, version = uri[1], aliased_version(*uri.groups())
    root, folder = Place.of(options.pop("out")), f"{name}-{version}"
    hand_on_report_options(root, folder)
    summary = aste.mine(out=str(root / folder), model=f"models:/{name}/{version}", **options)
    print(f"{root / folder} holds {summary['reviews']:,} reviews: {summary['statuses']}")
    if summary["last_run"]["mostly_failed"]:
        print(f"Most of the latest reviews failed: {summary['last_run']}", file=sys.stderr)
        sys.exit(3)
    (root / "current").write(f"{folder}\n".encode())


if __name__ == "__main__":
    try:
        main()
    except (aste.AsteError, OSError) as error:
        sys.exit(f"nightly: {error}")
