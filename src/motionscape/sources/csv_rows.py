"""The rows of a CSV or TSV file, as people and spreadsheets save it."""

import csv
import io
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from motionscape.core.errors import RunError

MAX_BYTES = 100_000_000
DELIMITERS = ",;\t|"
MAX_ROWS_ABOVE_HEADER = 50


def read_rows(path: Path, key_headers: Mapping[str, Sequence[str]]) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row's number, and its filled cells by normalised header.

    `key_headers` has the synonyms of each key column, the likeliest first. That column's cells come under our name.
    """
    text = read_text(path)
    header_line, delimiter, header = _find_header(path, text, key_headers)
    if twice := sorted({name for name in header if name and header.count(name) > 1}):
        raise RunError(f"{path.name}, row {header_line}: the column {twice[0]} stands twice.")
    line = 0
    try:
        for line, cells in enumerate(csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True), 1):
            cells = [cell.strip() for cell in cells]
            if line <= header_line or not any(cells) or _headers(cells, key_headers) == header:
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


def read_text(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise RunError(f"{path.name} is over the limit of {MAX_BYTES // 10**6} MB. Split it.")
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise RunError(f'{path.name} is not UTF-8 text. Save it as "UTF-8" or "CSV UTF-8".') from None
    except OSError as error:
        raise RunError(f"{path} can't be read: {error.strerror}.") from None


def column_name(header: str) -> str:
    """Of `Height (m)`, `height_m`."""
    return re.sub(r"[\W_]+", "_", header.lower()).strip("_")


def _find_header(path: Path, text: str, key_headers: Mapping[str, Sequence[str]]) -> tuple[int, str, list[str]]:
    """The header is the first row that names a key column, and the delimiter is the one that shows it."""
    for line, row in enumerate(text.split("\n", MAX_ROWS_ABOVE_HEADER)[:MAX_ROWS_ABOVE_HEADER], 1):
        readings = [
            (d, _headers(next(csv.reader([row[:50_000]], delimiter=d, skipinitialspace=True), []), key_headers))
            for d in DELIMITERS
        ]
        if found := [(delimiter, header) for delimiter, header in readings if key_headers.keys() & header]:
            return line, *max(found, key=lambda reading: len(reading[1]))
    raise RunError(f"{path.name} needs a header row with a column called {' or '.join(key_headers)}.")


def _headers(cells: list[str], key_headers: Mapping[str, Sequence[str]]) -> list[str]:
    names = list(map(column_name, cells))
    ours = {
        next((name for name in (key, *synonyms) if name in names), key): key for key, synonyms in key_headers.items()
    }
    return [ours.get(name, name) for name in names]
