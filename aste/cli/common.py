"""Options and output that several groups of commands share."""

from collections.abc import Mapping
from typing import Annotated, Any

from typer import Option

MODEL_KINDS = "a folder, a Hugging Face id or an MLflow URI"
Model = Annotated[str | None, Option(help=f"In place of the bundled model, {MODEL_KINDS}.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace earlier results in --out.")]
MinConfidence = Annotated[float, Option(help="Leave out triplets with a lower confidence.")]
Encoding = Annotated[str, Option(help="The encoding of text files.")]


def print_scores(rows: Mapping[str, Mapping[str, Any]], title: str = "") -> None:
    print(f"{title:16}", *(f"{column:>9}" for column in next(iter(rows.values()))))
    for name, row in rows.items():
        cells = (
            f"{value:9.2f}" if type(value) is float else f"{value:9}" for value in row.values()
        )
        print(f"{name:16}", *cells)
