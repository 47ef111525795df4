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
from motionscape.sources.publish_column import pop_publish
from motionscape.sources.source import Excerpt
from motionscape.sources.time_ranges import EVERYDAY_WORDS, RENAME, decimal, pop_range
from motionscape.sources.urls import with_public_urls, without_credentials

SHEET_SUFFIXES = (".csv", ".tsv")
VIDEO_HEADERS = ("video", "videos", "path", "file", "filename", "file_name", "url", "link", "source")
CLEARED_HEADERS = ("url", "license", "licence")  # links that are there to be published
FOV_HEADERS = ("fov", "fov_degrees")


@dataclass(frozen=True)
class Row:
    place: str  # for messages
    video: str
    excerpt: Excerpt
    lens: dict[str, Any] | None


def read_sheet(path: Path) -> list[Row]:
    rows = []
    holds_times: dict[str, tuple[bool, int]] = {}
    for line, cells in read_rows(path, {"video": VIDEO_HEADERS}):
        place, headers = f"{path.name}, row {line}", [header for header in cells if header in EVERYDAY_WORDS]
        try:
            rows.append(row := _row(place, cells))
        except ValueError as error:
            raise RunError(f"{place}: {error}") from None
        for header in headers:
            is_time = header not in row.excerpt.columns
            was_time, earlier = holds_times.setdefault(header, (is_time, line))
            if is_time != was_time:
                raise RunError(f"{place}: {header} holds a time in only one of rows {earlier} and {line}. {RENAME}")
    if not rows:
        raise RunError(f"{path.name} lists no videos under its header.")
    return rows


def _row(place: str, cells: dict[str, str]) -> Row:
    if not (video := cells.pop("video", "") or cells.pop("url", "")):
        raise ValueError("the video is missing.")
    time_range, publish = pop_range(cells), pop_publish(cells)
    for header in cells.keys() & FOV_HEADERS:
        if "fov_deg" in cells:
            raise ValueError("the field of view is given twice.")
        cells["fov_deg"] = cells.pop(header)
    lens = {key: cells.pop(key) for key in KnownLens.model_fields if key in cells}
    columns = {
        header: without_credentials(cell) if header in CLEARED_HEADERS else with_public_urls(cell)
        for header, cell in cells.items()
    }
    return Row(place, video, Excerpt(time_range, columns | publish), _lens(lens) if lens else None)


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
