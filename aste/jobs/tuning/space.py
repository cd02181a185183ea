"""A search space: reading its YAML, and checking it before anything runs."""

import itertools
import math
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml
from pydantic import Field, ValidationError

from aste.errors import AsteError
from aste.formats.folder import ModelFolder
from aste.jobs.stages import choose_settings
from aste.settings import Section, Settings

Point = dict[str, Any]
"""A value for each searched setting."""
CHECKED_INTEGERS = 32
CHECKED_COMBINATIONS = 10_000


class Range(Section):
    """Both ends are included."""

    low: int | float
    high: int | float
    log: bool = False


class SpaceFile(Section):
    preset: str | None = None
    trials: int = Field(ge=1, strict=True)
    grace_epochs: int = Field(default=1, ge=1, strict=True)
    """No trial is stopped before this epoch."""
    fixed: dict[str, Any] = Field(default_factory=dict)
    search: dict[str, Any] = Field(min_length=1)


@dataclass(frozen=True)
class Space:
    """`search` holds a `Range` or a list of choices for each setting, in that setting's type."""

    file: SpaceFile
    search: dict[str, Range | list[Any]]
    base: ModelFolder | None

    def settings(self, point: Point) -> Settings:
        return choose_settings(self.file.preset, self.base, self.file.fixed | point)

    def options(self, point: Point) -> list[str]:
        """What makes `aste train` use the settings of `point`."""
        preset = [f"--preset={self.file.preset}"] if self.file.preset else []
        return preset + [f"--set={key}={value}" for key, value in (self.file.fixed | point).items()]

    def presets_own(self) -> Point:
        """The values that the preset has anyway, of the settings whose search includes them."""
        own = choose_settings(self.file.preset, self.base, {}).flat()
        return {
            name: own[name]
            for name, values in self.search.items()
            if (
                values.low <= own[name] <= values.high
                if isinstance(values, Range)
                else own[name] in values
            )
        }

    def probes(self) -> Iterator[Point]:
        """Every combination of values; in a large space, of the values of every two settings."""
        values = {name: _probed(each) for name, each in self.search.items()}
        first = {name: each[0] for name, each in values.items()}
        is_small = math.prod(map(len, values.values())) <= CHECKED_COMBINATIONS
        for names in itertools.combinations(
            values, len(values) if is_small else min(2, len(values))
        ):
            for pair in itertools.product(*(values[name] for name in names)):
                yield first | dict(zip(names, pair, strict=True))


def describe(point: Point) -> str:
    return shlex.join(f"{name}={value}" for name, value in point.items())


def _probed(values: Range | list[Any]) -> list[Any]:
    if isinstance(values, list):
        return values
    if isinstance(values.low, int):
        return [*range(values.low, int(values.high))[:CHECKED_INTEGERS], values.high]
    return [values.low, values.high]


def _read_values(name: str, given: Any, kind: type) -> Range | list[Any]:
    if isinstance(given, list) and given:
        return given
    try:
        ends = Range.model_validate(given)
    except ValidationError:
        raise AsteError(
            f"{name} needs a list of choices, or a range such as {{low: 1, high: 9, log: true}}."
        ) from None
    if kind not in (int, float):
        raise AsteError(f"{name} is not a number, so it needs a list of choices.")
    if ends.low >= ends.high or (ends.log and ends.low <= 0):
        raise AsteError(f"The range of {name} needs {'0 < ' * ends.log}low < high.")
    if (kind(ends.low), kind(ends.high)) != (ends.low, ends.high):
        raise AsteError(f"The range of {name} needs whole numbers.")
    return Range(low=kind(ends.low), high=kind(ends.high), log=ends.log)


def _check_pretrained(settings: list[Settings]) -> None:
    """Build a network for each pretrained model that is named, and each size it must fit."""
    from aste.model.weights import new_network

    def needs(each: Settings) -> tuple[object, ...]:
        model, source = each.model, each.training.layers_from
        sizes = model.layers, model.table_width, model.heads, model.feed_forward_width
        return model.encoder, source, None if source == "random" else sizes

    for each in {needs(each): each for each in settings}.values():
        new_network(each)


def _checked(file: SpaceFile, base: ModelFolder | None) -> Space:
    if both := file.fixed.keys() & file.search.keys():
        raise AsteError(f"{min(both)} is both fixed and searched.")
    if "task" in file.search:
        raise AsteError("task cannot be searched: each task has a score of its own.")
    known = choose_settings(file.preset, base, {})
    # Only for its refusal of unknown names.
    known.override({name: known.flat().get(name) for name in [*file.fixed, *file.search]})
    search = {
        name: _read_values(name, given, type(known.flat()[name]))
        for name, given in file.search.items()
    }
    space, settings = Space(file, search, base), []
    for point in space.probes():
        try:
            settings.append(space.settings(point))
        except AsteError as error:
            raise AsteError(f"{error} It would be tried with {describe(point)}.") from None
    if base is None:
        _check_pretrained(settings)
    flat = [each.flat() for each in settings]
    typed = {  # YAML reads 1e-3 as a string.
        name: list(dict.fromkeys(each[name] for each in flat))
        for name, values in search.items()
        if isinstance(values, list)
    }
    return Space(file, search | typed, base)


def read_space(path: Path, base: ModelFolder | None = None) -> Space:
    """`base` is the model that trials start from, if any."""
    try:
        content = yaml.safe_load(path.read_bytes())
        if not isinstance(content, dict):
            raise AsteError("It needs the keys trials and search.")
        return _checked(SpaceFile.model_validate(content), base)
    except OSError as error:
        cause = f"{error.strerror}."
    except ValidationError as error:
        first = error.errors()[0]
        cause = f"{first['loc'][0]}: {first['msg']}."
    except (yaml.YAMLError, AsteError) as error:
        cause = " ".join(str(error).split())
    raise AsteError(f"Cannot use the search space {path}. {cause}")
