"""Run tables of the T-T and PT-GCN papers, and write our scores beside the published ones.

    python pipelines/reproduce.py tt-main ptgcn-v2 --rows full --sets 15res --seeds 5

Run it again to resume. Each run leaves a JSON file, and a table reports every file that it finds.
"""

import argparse
import json
import shutil
import sys
import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Decimal
from functools import reduce
from operator import getitem
from pathlib import Path
from statistics import mean, stdev
from typing import Any

import aste
from aste.formats.storage import Place
from aste.jobs.workspace import fingerprint
from aste.learning.splits import split_files
from aste.settings import preset_settings

PAPERS = tomllib.loads(Path(__file__).with_name("papers.toml").read_text(encoding="utf-8"))
TABLES: dict[str, Any] = PAPERS["tables"]
Changes = dict[str, Any]


@dataclass(frozen=True)
class Cell:
    """One way of training on one benchmark. Rows that train alike have equal cells."""

    name: str
    benchmark: str
    preset: str
    settings: Changes

    @classmethod
    def of(cls, table: str, row: str, data_set: str, extra: Changes) -> Cell:
        """`extra` overrides the paper's settings, except those that make the row what it is."""
        preset, benchmark = TABLES[table]["preset"], TABLES[table].get("prefix", "") + data_set
        base = preset_settings(preset).override(
            PAPERS["per_set"][preset].get(benchmark, {}) | extra
        )
        settings = base.override(TABLES[table]["rows"][row].get("settings", {})).flat()
        del settings["seed"]
        own = sorted(f"{k}-{v}".lower() for k, v in settings.items() - base.flat().items())
        return cls(".".join([benchmark, preset, *own]), benchmark, preset, settings)

    def results(self, folder: Path) -> list[dict[str, Any]]:
        """The stored result of each seed. A setting that is newer than a result is not compared."""
        results = []
        for path in sorted(folder.glob(f"{self.name}.seed-*.json")):
            results.append(json.loads(path.read_text(encoding="utf-8")))
            for key, was in results[-1]["settings"].items():
                if (now := self.settings.get(key, was)) != was:
                    raise aste.AsteError(
                        f"{path} was trained with {key}={was}, which is now {now}. "
                        "Delete it to train it anew, or give another --out."
                    )
        return results


def run(cell: Cell, seed: int, data: Path, models: Path, result: Path) -> None:
    """Train, score and store. Only MLflow's copy of the model is kept."""
    settings = cell.settings | {"seed": seed}
    name = f"{result.parent.name}.{result.stem}"
    model = models / f"{result.stem}.{fingerprint(settings)}"
    if not model.exists():
        aste.train(data, model, preset=cell.preset, settings=settings, name=name)
    extractor, files = aste.Extractor.load(model, engine="fp32"), split_files(data)
    record = {
        "settings": settings,
        "dev": aste.evaluate(files["dev"][0], extractor),
        "test": aste.evaluate(files["test"][0], extractor, breakdown=True),
    }
    Place.of(result).write((json.dumps(record, indent=1) + "\n").encode())
    shutil.rmtree(model)


def _mean(values: Sequence[float]) -> str:
    """Halves round up, as in the papers."""
    exact = mean(Decimal(str(value)) for value in values)
    return str(exact.quantize(Decimal("0.01"), ROUND_HALF_UP))


def _over_seeds(values: Sequence[float]) -> str:
    spread = f" ± {stdev(values):.2f}" if len(values) > 1 else ""
    return f"{_mean(values)}{spread} ({len(values)})" if values else "not run"


def _lines(table: str, extra: Changes, folder: Path) -> Iterator[Sequence[str]]:
    header = "Row", "Score", "From", *PAPERS["sets"], "Mean"
    yield from (header, ["---"] * len(header))
    for row, fields in TABLES[table]["rows"].items():
        by_set = [Cell.of(table, row, name, extra).results(folder) for name in PAPERS["sets"]]
        for path, published in fields["published"].items():
            keys = ["test", *path.split(".")]
            ours: list[Any] = [[reduce(getitem, keys, each) for each in seeds] for seeds in by_set]
            overall = _mean(list(map(mean, ours))) if all(ours) else ""
            yield row, path, "ours, changed" if extra else "ours", *map(_over_seeds, ours), overall
            yield "", "", "published", *(f"{value:.2f}" for value in published), _mean(published)


def report(table: str, extra: Changes, folder: Path) -> str:
    changed = ", ".join(f"`{key}={value}`" for key, value in sorted(extra.items()))
    paragraphs = (
        f"# {TABLES[table]['title']}",
        changed and f"**Not the paper's settings.** Our runs change {changed}.",
        "\n".join(f"| {' | '.join(line)} |" for line in _lines(table, extra, folder)),
        "Test scores in percent. Ours are from raw text on the fp32 engine: mean ± standard "
        "deviation (number of seeds). The published ones are means of five seeds.",
        TABLES[table].get("note"),
    )
    return "\n\n".join(filter(None, paragraphs)) + "\n"


def reproduce(options: argparse.Namespace) -> None:
    if any("=" not in change or change.startswith("seed=") for change in options.set):
        raise aste.AsteError("--set takes KEY=VALUE. For seeds, use --seeds and --first-seed.")
    extra = dict(change.split("=", 1) for change in options.set)
    rows = [(table, row) for table in options.tables for row in TABLES[table]["rows"]]
    known = dict.fromkeys(row for _, row in rows)
    if unknown := [row for row in options.rows if row not in known]:
        raise aste.AsteError(f"There is no row {unknown[0]!r}. Choose from: {', '.join(known)}.")
    cells = [
        Cell.of(table, row, name, extra)
        for name in PAPERS["run_order"]
        for table, row in rows
        if name in options.sets and row in (options.rows or known)
    ]
    folder = options.out / (f"changed-{fingerprint(extra)[:8]}" if extra else "full-size")

    def write_reports() -> str:
        reports = {table: report(table, extra, folder) for table in options.tables}
        folder.mkdir(parents=True, exist_ok=True)
        for table, text in reports.items():
            (folder / f"{table}.md").write_text(text, encoding="utf-8")
        return "\n".join(reports.values())

    # Whatever can be refused is refused before hours of training.
    reports = write_reports()
    runs = {
        result: (cell, seed, aste.fetch(cell.benchmark, options.data))
        for seed in range(options.first_seed, options.first_seed + options.seeds)
        for cell in cells
        if not (result := folder / f"{cell.name}.seed-{seed}.json").exists()
    }
    for number, (result, (cell, seed, data)) in enumerate(runs.items(), 1):
        print(f"Run {number} of {len(runs)}: {result}", file=sys.stderr)
        run(cell, seed, data, options.models, result)
        reports = write_reports()
    print(reports, end="")


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("tables", nargs="+", choices=TABLES, metavar="TABLE", help=", ".join(TABLES))
    add("--rows", nargs="+", default=[], help="by default all")
    add("--sets", nargs="+", choices=PAPERS["sets"], default=PAPERS["sets"])
    add("--seeds", type=int, default=1, help="how many; 0 only writes the tables")
    add("--first-seed", type=int, default=0)
    add("--set", action="append", default=[], metavar="KEY=VALUE", help="a change to the paper")
    add("--out", type=Path, default=Path("results"), help="where results and tables are kept")
    add("--data", type=Path, default=Path("data"), help="where benchmarks are kept")
    add("--models", type=Path, default=Path("models"), help="where a model waits to be scored")
    try:
        reproduce(parser.parse_args(arguments))
    except (aste.AsteError, OSError) as error:
        sys.exit(f"reproduce: {error}")


if __name__ == "__main__":
    main()
