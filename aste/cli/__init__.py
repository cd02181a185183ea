"""The `aste` command. Each subcommand is a thin call to a public function."""

import gc
import os
import sys
from typing import Any

import typer
from typer.core import TyperCommand

from aste.cli.extracting import evaluate, explain, extract, serve
from aste.cli.mining import mine, report
from aste.cli.training import distill, fetch, train, tune
from aste.errors import AsteError


class ListOptions(TyperCommand):
    """Reads `--data a b` as `--data a --data b`, in a command that has several such options."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        lists = {name for param in self.params if param.multiple for name in param.opts}
        spelt: list[str] = []
        for argument in args:
            if not argument.startswith("-") and len(spelt) > 1 and spelt[-2] in lists:
                spelt.append(spelt[-2])
            spelt.append(argument)
        return super().parse_args(ctx, spelt)


app = typer.Typer(
    help="Raw customer reviews in, (aspect, opinion, sentiment) triplets out.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(extract)
app.command()(mine)
app.command()(report)
app.command()(train)
app.command(cls=ListOptions)(distill)
app.command()(tune)
app.command()(evaluate)
app.command()(explain)
app.command()(serve)
data_app = typer.Typer(help="Public benchmarks.", no_args_is_help=True, rich_markup_mode=None)
data_app.command()(fetch)
app.add_typer(data_app, name="data")


def main() -> None:
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    try:
        app(prog_name="aste")
    except (AsteError, OSError) as error:
        sys.exit(f"aste: {error}")
    finally:
        # Exiting would take over a second to search Ray's and MLflow's objects for garbage.
        if "torch" not in sys.modules:  # Its Triton would report each of its own as a leak.
            gc.freeze()
