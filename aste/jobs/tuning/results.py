"""What a sweep leaves beside its best model: a ranked table and sensitivity plots."""

import csv
import math
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from aste.jobs.checkpoint import METRIC, best_epoch
from aste.jobs.tuning.space import Range, Space
from aste.jobs.tuning.trials import Trial, ranked

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Row = dict[str, Any]
COLUMNS = 4
MARKS = {"finished": "o", "stopped": "x"}


def ranked_rows(trials: Collection[Trial]) -> list[Row]:
    """Best first. Failed trials come last, with no rank and no score."""
    failed = [trial for trial in trials if not trial.has_result]
    return [
        {
            "rank": rank if trial.has_result else None,
            "trial": trial.number,
            METRIC: trial.score if trial.has_result else None,
            "status": trial.status,
            "best_epoch": int(best_epoch(trial.history)["epoch"]) if trial.has_result else None,
            "epochs_run": len(trial.history),
            "seconds": round(sum(metrics["seconds"] for metrics in trial.history), 1),
            **trial.point,
        }
        for rank, trial in enumerate([*ranked(trials), *failed], 1)
    ]


def write_table(rows: Sequence[Row], path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)


def _draw(axes: Axes, name: str, values: Range | list[Any], rows: Sequence[Row]) -> None:
    if isinstance(values, list):
        values = sorted(values)
        axes.set_xticks(range(len(values)), [Path(str(value)).name for value in values])
        axes.set_xlim(-0.5, len(values) - 0.5)
    elif values.log:
        axes.set_xscale("log")
        ticks = values.low, math.sqrt(values.low * values.high), values.high
        axes.set_xticks(ticks, [f"{tick:.3g}" for tick in ticks])
        axes.minorticks_off()
        axes.set_xlim(values.low / 1.1, values.high * 1.1)
    else:
        axes.locator_params(axis="x", nbins=5, integer=isinstance(values.low, int))

    def scatter(chosen: Sequence[Row], **style: Any) -> None:
        places = [values.index(r[name]) if isinstance(values, list) else r[name] for r in chosen]
        axes.scatter(places, [row[METRIC] for row in chosen], **style)

    scatter(rows[:1], label="best", s=160, facecolors="none", edgecolors="tab:red")
    for status, mark in MARKS.items():
        scatter([row for row in rows if row["status"] == status], label=status, marker=mark)
    axes.set_xlabel(name)
    axes.grid(axis="y", alpha=0.3)


def write_plots(space: Space, rows: Sequence[Row], path: Path) -> None:
    """A panel for each searched setting, with each trial's score over its value."""
    from matplotlib.figure import Figure

    lines = math.ceil(len(space.search) / COLUMNS)
    columns = math.ceil(len(space.search) / lines)
    figure = Figure(figsize=(1 + 3 * columns, 0.5 + 3 * lines), layout="constrained")
    for place, (name, values) in enumerate(space.search.items(), 1):
        _draw(figure.add_subplot(lines, columns, place), name, values, rows)
    figure.supylabel("F1 on dev", fontsize="medium")
    legend = figure.axes[0].get_legend_handles_labels()
    figure.legend(*legend, loc="outside upper center", ncols=3, frameon=False)
    figure.savefig(path, dpi=120)
