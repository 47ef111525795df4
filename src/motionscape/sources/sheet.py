"""A sheet of videos: a row each, with an optional time range, lens and the user's own columns."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from motionscape.config.lens import KnownLens
from motionscape.config.loading import explain
from motionscape.core.errors import RunError
from motionscape.sources.source import Excerpt

SHEET_SUFFIXES = (".csv", ".tsv")
MAX_SHEET_BYTES = 100_000_000
VIDEO_HEADERS = ("video", "videos", "path", "file", "filename", "file_name", "url", "link", "source")
TIME_UNIT = r"(?:_time)?(?:_(?:s|secs?|seconds|(?:h+_)?m+_ss))?"
SYNONYMS = {"start": f"start{TIME_UNIT}", "end": f"(?:end|stop){TIME_UNIT}", "fov_deg": "fov(?:_degrees)?"}
NUMBER = r"(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eE][+-]?\d{1,2})?"


@dataclass(frozen=True)
class Row:
    place: str  # for messages
    video: str
    excerpt: Excerpt
    lens: dict[str, Any] | None


def read_sheet(path: Path) -> list[Row]:
    rows = []
    for line, cells in _records(path):
        place = f"{path.name}, row {line}"
        try:
            rows.append(_row(place, cells))
        except ValueError as error:
            raise RunError(f"{place}: {error}") from None
    if not rows:
        raise RunError(f"{path.name} lists no videos under its header.")
    return rows


def _records(path: Path) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row's number and its cells by header. The column of videos is called `video`."""
    if path.stat().st_size > MAX_SHEET_BYTES:
        raise RunError(f"{path.name} is over the limit of {MAX_SHEET_BYTES // 10**6} MB for a sheet. Split it.")
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise RunError(f'{path.name} is not UTF-8 text. Save it as "CSV UTF-8".') from None
    header_line, delimiter, header = _find_header(path, text)
    if twice := sorted({name for name in header if name and header.count(name) > 1}):
        raise RunError(f"{path.name}, row {header_line}: the column {twice[0]} stands twice.")
    line = 0
    try:
        for line, cells in enumerate(csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True), 1):
            cells = [cell.strip() for cell in cells]
            if line <= header_line or not any(cells) or _headers(cells) == header:
                continue
            if any(cells[len(header) :]):
                raise RunError(
                    f'{path.name}, row {line}: more cells than headers. Put text with "{delimiter}" in quotes.'
                )
            if any(
                cell.count("\n") and cell.count(delimiter) >= max(len(header) - 1, 1) * cell.count("\n")
                for cell in cells
            ):
                raise RunError(f"{path.name}, row {line}: a quote opens and takes in the rows below it. Close it.")
            yield line, {name: cell for name, cell in zip(header, cells, strict=False) if name and cell}
    except csv.Error as error:
        raise RunError(f"{path.name}, row {line + 1}: {error}.") from None


def _find_header(path: Path, text: str) -> tuple[int, str, list[str]]:
    """The header is the first row that names a column of videos, and the delimiter is the one that shows it."""
    for line, row in enumerate(text.split("\n", 50)[:50], 1):
        readings = [
            (d, _headers(next(csv.reader([row[:50_000]], delimiter=d, skipinitialspace=True), []))) for d in ",;\t|"
        ]
        if found := [(delimiter, header) for delimiter, header in readings if "video" in header]:
            return line, *max(found, key=lambda reading: len(reading[1]))
    raise RunError(f"{path.name} needs a header row with a column called video (or path, file or url).")


def column_name(header: str) -> str:
    """Of `Height (m)`, `height_m`."""
    return re.sub(r"[\W_]+", "_", header.lower()).strip("_")


def _headers(cells: list[str]) -> list[str]:
    names = list(map(column_name, cells))
    video = next((name for name in VIDEO_HEADERS if name in names), None)
    return ["video" if name == video else _our_name(name) for name in names]


def _our_name(name: str) -> str:
    return next((ours for ours, pattern in SYNONYMS.items() if re.fullmatch(pattern, name)), name)


def _row(place: str, cells: dict[str, str]) -> Row:
    if not (video := cells.pop("video", "") or cells.pop("url", "")):
        raise ValueError("the video is missing.")
    start_s = _seconds("start", cells.pop("start", "0"))
    end_s = _seconds("end", cells.pop("end")) if "end" in cells else None
    if end_s is not None and end_s <= start_s:
        raise ValueError(f"end ({end_s:g} s) is not after start ({start_s:g} s).")
    lens = {key: cells.pop(key) for key in KnownLens.model_fields if key in cells}
    return Row(place, video, Excerpt(start_s, end_s, cells), _lens(lens) if lens else None)


def _seconds(column: str, text: str) -> float:
    match = re.fullmatch(rf"(?:(?:(\d+):)?(\d+):)?({NUMBER})\s*s?", text)
    if match:
        hours, minutes, seconds = int(match[1] or 0), int(match[2] or 0), float(_decimal(column, match[3], match[2]))
        if not ((match[2] and seconds >= 60) or (match[1] and minutes >= 60)):
            return hours * 3600 + minutes * 60 + seconds
    raise ValueError(f"{column} is {text!r}. Write seconds (83.5), minutes (1:23) or hours (0:01:23).")


def _decimal(column: str, text: str, within_clock_time: str | None = None) -> str:
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", text) and not within_clock_time:
        raise ValueError(f"{column} is {text!r}, which may be {text.replace(',', '')} or {text.replace(',', '.')}.")
    return text.replace(",", ".")


def _lens(cells: dict[str, str]) -> dict[str, Any]:
    values: dict[str, object] = {key: _decimal(key, cell.rstrip("°")).lower() for key, cell in cells.items()}
    if "distortion" in cells:
        terms = re.split(r"[,;]?\s+|;|,(?=\S*\.)", cells["distortion"].strip("[]() "))
        values["distortion"] = [term.replace(",", ".") for term in terms]
    try:
        return KnownLens.model_validate(values).model_dump(mode="json")
    except ValidationError as error:
        problem = error.errors()[0]
        hint = " If it names the camera, give the column another header." * (problem["loc"] == ("camera_model",))
        raise ValueError(explain(KnownLens, problem) + hint) from None
