"""The one HTML file. What users wrote enters it only as Base64, and its scripts only as text."""

import gzip
import hashlib
import json
import re
from base64 import b64encode
from collections.abc import Mapping
from importlib.resources import files
from string import Template
from typing import Any

from aste.errors import AsteError
from aste.formats.storage import Place

PAGE = "report.html"
MAX_DATA_BYTES = 3_800_000
"""The chart library and the page's own files add one megabyte."""
CHART_JS = "django/static/chartkick/Chart.bundle.js"


def _packed(content: Mapping[str, Any]) -> str:
    """Until all fits, the least important cells lose their words, and then their place."""
    cells, worded = content["cells"], len(content["cells"])
    while True:
        kept = cells[:worded] + [cell | {"said": None} for cell in cells[worded : 5 * worded]]
        text = json.dumps({**content, "cells": kept}, ensure_ascii=False, separators=(",", ":"))
        packed = b64encode(gzip.compress(text.encode(), 6, mtime=0)).decode()
        if len(packed) <= MAX_DATA_BYTES or not worded:
            return packed
        worded = int(0.8 * worded * MAX_DATA_BYTES / len(packed))


def _asset(name: str) -> str:
    return (files(__package__) / "assets" / name).read_text("utf-8")


def render(content: Mapping[str, Any], stamp: str) -> bytes:
    scripts = {
        "charts": (files("chartkick") / CHART_JS).read_text("utf-8"),
        "script": _asset("report.js"),
    }
    digests = (b64encode(hashlib.sha256(each.encode()).digest()) for each in scripts.values())
    page = Template(_asset(PAGE)).substitute(
        scripts,
        stamp=stamp,
        allowed=" ".join(f"'sha256-{digest.decode()}'" for digest in digests),
        style=_asset("report.css"),
        data=_packed(content),
    )
    return page.encode()


def stored_stamp(out: Place) -> str | None:
    """What the existing page was made from. A file of that name which is not ours is refused."""
    page = out / PAGE
    if not (size := page.facts().get("size")):
        return None
    head = page.fs.cat_file(page.path, start=0, end=min(size, 500))
    if not (found := re.search(rb'<meta name="aste-report" content="(\w+)">', head)):
        raise AsteError(f"{page} was not written by aste. Move it away to get a report.")
    return found[1].decode()
