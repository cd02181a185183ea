"""What the API takes and gives."""

from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from aste.extraction.extractor import EngineName
from aste.records import Triplet
from aste.text.clean import MAX_CHARACTERS

MAX_TEXTS = 1000


def _no_number(value: object) -> object:
    return None if type(value) in (int, float) else value


Text = Annotated[
    Annotated[str, Field(max_length=MAX_CHARACTERS)] | None, BeforeValidator(_no_number)
]


class Reviews(BaseModel):
    model_config = ConfigDict(extra="forbid")

    texts: list[Text] = Field(
        max_length=MAX_TEXTS,
        description="Raw reviews. A null or a number has no triplets.",
        examples=[["Great soup, slow service."]],
    )


class Result(BaseModel):
    triplets: list[Triplet] = Field(description="In reading order. Offsets count code points.")


class Results(BaseModel):
    results: list[Result] = Field(description="One for each text, in the same order.")


class Identity(BaseModel):
    name: str = Field(description="As it was given, with an MLflow alias replaced by its version.")
    fingerprint: str = Field(description="A hash of the model's files, as in a mining summary.")
    engine: EngineName


class Problem(BaseModel):
    detail: str = Field(description="The cause.")
