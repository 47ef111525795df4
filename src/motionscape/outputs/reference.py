"""Writes the manual's lists of settings and columns from the code that defines them: `make docs`."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import get_origin

from pydantic.fields import FieldInfo
from pydantic_core import to_jsonable_python

from motionscape.config.loading import subsection
from motionscape.config.root import Config
from motionscape.config.section import Section
from motionscape.outputs.release import rebuild
from motionscape.records.columns import Column
from motionscape.records.schema import CLIP_COLUMNS, REJECTED_COLUMNS

SETTINGS_INTRODUCTION = """# Settings

Set these in `config.yaml`, in a file of your own with `--configfile mine.yaml`, or one at a time with
`motionscape run --set pose.enabled=false`. For `snakemake`, write `--config 'pose={enabled: false}'`, which keeps the
rest of the group. Relative paths start where you run the command.
An unknown key or a bad value stops the run at once. `make docs` writes this page from `src/motionscape/config/`.
"""
COLUMNS_INTRODUCTION = """# Columns

A stage that is off leaves its columns null. A sheet's own columns follow these, as text. `make docs` writes this page.
"""
REBUILT_INTRODUCTION = """After [`motionscape rebuild`](release.md#rebuilding), `metadata.parquet` has these in place of
`fingerprints`, and `rejected.parquet` also has the `clip_id` of each clip that is missing.
"""


def pages() -> dict[str, str]:
    columns = [
        *_columns("`dataset/metadata.parquet`", CLIP_COLUMNS),
        *_columns("`rejected.parquet`", REJECTED_COLUMNS),
        *_columns("A rebuilt dataset", rebuild.COLUMNS, REBUILT_INTRODUCTION),
    ]
    return {
        "settings.md": "\n".join([SETTINGS_INTRODUCTION, *_settings(Config, "")]),
        "columns.md": "\n".join([COLUMNS_INTRODUCTION, *columns]),
    }


def _settings(section: type[Section], prefix: str) -> Iterator[str]:
    yield from [f"## `{prefix[:-1]}`" if prefix else "## General", "", "| key | default | meaning |", "|---|---|---|"]
    for key, field in section.model_fields.items():
        if not isinstance(field.default, Section):
            yield _row(f"`{key}`", "needed" if field.is_required() else _default(field), field.description or "")
    yield ""
    for key, field in section.model_fields.items():
        if inner := subsection(section, key):
            yield from _settings(inner, f"{prefix}{key}." + "NAME." * (get_origin(field.annotation) is dict))


def _default(field: FieldInfo) -> str:
    return f"`{json.dumps(to_jsonable_python(field.get_default(call_default_factory=True)), ensure_ascii=False)}`"


def _columns(heading: str, columns: list[Column], *introduction: str) -> Iterator[str]:
    yield from [f"## {heading}", "", *introduction, "| column | type | meaning |", "|---|---|---|"]
    for column in columns:
        yield _row(f"`{column.name}`", str(column.type).partition("<")[0], column.meaning.rstrip(".") + ".")
    yield ""


def _row(*cells: str) -> str:
    return "| " + " | ".join(" ".join(cell.replace("|", r"\|").split()) for cell in cells) + " |"


if __name__ == "__main__":
    for name, text in pages().items():
        Path(sys.argv[1], name).write_text(text, encoding="utf-8")
