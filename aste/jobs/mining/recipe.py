"""Everything that decides how a review is mined. One output holds the results of one recipe."""

import re
from dataclasses import asdict, dataclass, replace
from typing import Any

from aste.errors import AsteError
from aste.extraction.extractor import EngineName
from aste.formats.output import REVIEWS, from_parquet, kept_names
from aste.formats.reviews import Columns
from aste.formats.storage import Place

OPTIONS = {
    "fingerprint": "the model",
    "engine": "--engine",
    "text_columns": "--text-column",
    "id_column": "--id-column",
    "keep": "--keep",
    "encoding": "--encoding",
    "languages": "--language",
    "min_confidence": "--min-confidence",
}


@dataclass(frozen=True)
class Recipe:
    """`engine` is `None` until the cluster shows whether it has GPUs."""

    fingerprint: str
    engine: EngineName | None
    text_columns: list[str]
    id_column: str | None
    keep: list[str]
    encoding: str
    languages: list[str]
    min_confidence: float

    @property
    def columns(self) -> Columns:
        return Columns(self.text_columns, self.id_column, self.keep)

    @property
    def kept(self) -> list[str]:
        return kept_names(self.keep, self.text_columns)

    def summarised(self) -> dict[str, dict[str, Any]]:
        """As it stands in `summary.json`."""
        settings = asdict(self)
        model = {name: settings.pop(name) for name in ("fingerprint", "engine")}
        return {"model": model, "settings": settings}

    def continuing(self, out: Place, summary: dict[str, Any]) -> Recipe:
        """This recipe with the engine of existing output, unless anything else differs."""
        stored = summary.get("settings") or self._format_1_settings(out)
        before = {"min_confidence": 0.0} | summary["model"] | stored
        recipe = replace(self, engine=self.engine or before["engine"])
        for name, value in asdict(recipe).items():
            if before.get(name, value) != value:
                raise AsteError(
                    f"{out} was mined with {OPTIONS[name]} {before[name]!r}, and this run has "
                    f"{value!r}. Give --out a new folder, or replace its results with --overwrite."
                )
        return recipe

    def _format_1_settings(self, out: Place) -> dict[str, Any]:
        """Format 1 records no settings. Its tables show these."""
        reviews = from_parquet((out / REVIEWS / "part-000000.parquet").read())
        ids, kept = reviews["review_id"].to_pylist(), reviews.column_names[2:]
        are_numbered = all(re.fullmatch(r"(?s).+\.\w+:\d+", each) for each in ids)
        return {
            "text_columns": self.text_columns[:1],
            "id_column": None if are_numbered else self.id_column or "given",
            "keep": self.keep if kept == self.kept else kept,
        }
