"""A `.txt` file that lists videos, with a path or URL on each line."""

import re
from collections.abc import Iterator
from pathlib import Path

from motionscape.core.errors import RunError
from motionscape.sources.csv_rows import read_text
from motionscape.sources.urls import is_url

LIST_SUFFIX = ".txt"


def read_list(path: Path) -> Iterator[tuple[str, str]]:
    """Each entry's place, for messages, and the entry. Blank lines and those that begin with # are passed over."""
    lines = [(number, line.strip()) for number, line in enumerate(read_text(path).split("\n"), 1)]
    if not (lines := [(number, line) for number, line in lines if line and not line.startswith("#")]):
        raise RunError(f"{path.name} lists no videos.")
    for number, line in lines:
        place = f"{path.name}, line {number}"
        # A file manager's "Copy as path" adds quotes.
        entry = re.sub(r"""^(["'])(.*)\1$""", r"\2", line)
        if is_url(entry) and re.search(r"\t|\s#|[\s,;]https?://", entry):
            raise RunError(f"{place}: there is more than a URL on the line. Use a .csv sheet for further columns.")
        yield place, entry
