"""A sheet of videos: a row each, with an optional time range, lens and the user's own columns."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from motionscape.config.lens import KnownLens
from motionscape.config.loading import explain
from motionscape.core.errors import RunError
from motionscape.sources.csv_rows import read_rows
from motionscape.sources.source import Excerpt
from motionscape.sources.time_ranges import decimal, pop_range

SHEET_SUFFIXES = (".csv", ".tsv")
VIDEO_HEADERS = ("video", "videos", "path", "file", "filename", "file_name", "url", "link", "source")
FOV_HEADERS = ("fov", "fov_degrees")


@dataclass(frozen=True)
class Row:
    place: str  # for messages
    video: str
    excerpt: Excerpt
    lens: dict[str, Any] | None


def read_sheet(path: Path) -> list[Row]:
    rows = []
    for line, cells in read_rows(path, {"video": VIDEO_HEADERS}):
        place = f"{path.name}, row {line}"
        try:
            rows.append(_row(place, cells))
        except ValueError as error:
            raise RunError(f"{place}: {error}") from None
    if not rows:
        raise RunError(f"{path.name} lists no videos under its header.")
    return rows


def _row(place: str, cells: dict[str, str]) -> Row:
    if not (video := cells.pop("video", "") or cells.pop("url", "")):
        raise ValueError("the video is missing.")
    time_range = pop_range(cells)
    for header in cells.keys() & FOV_HEADERS:
        if "fov_deg" in cells:
            raise ValueError("the field of view is given twice.")
        cells["fov_deg"] = cells.pop(header)
    lens = {key: cells.pop(key) for key in KnownLens.model_fields if key in cells}
    return Row(place, video, Excerpt(time_range, cells), _lens(lens) if lens else None)


def _lens(cells: dict[str, str]) -> dict[str, Any]:
    values: dict[str, object] = {key: decimal(key, cell.rstrip("°")).lower() for key, cell in cells.items()}
    if "distortion" in cells:
        terms = re.split(r"[,;]?\s+|;|,(?=\S*\.)", cells["distortion"].strip("[]() "))
        values["distortion"] = [term.replace(",", ".") for term in terms]
    try:
        return KnownLens.model_validate(values).model_dump(mode="json")
    except ValidationError as error:
        problem = error.errors()[0]
        hint = " If it names the camera, give the column another header." * (problem["loc"] == ("camera_model",))
        raise ValueError(explain(KnownLens, problem) + hint) from None
