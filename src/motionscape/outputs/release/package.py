"""The files of a dataset or release, read as a stranger's: of a known format, and with no path that leads outside."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from motionscape.core.errors import RunError
from motionscape.core.files import sha256
from motionscape.core.layout import Layout
from motionscape.records.format_version import checked_version
from motionscape.video.source_io import reading

METADATA, PROVENANCE = Layout().metadata.name, Layout().provenance.name
CARD, CROISSANT, CHECKSUMS = "README.md", "croissant.json", "SHA256SUMS"
ROWS_AT_ONCE = 256

Row = dict[str, Any]


class Package:
    def __init__(self, *places: Path) -> None:
        """Opens the first of these folders that holds a table of clips."""
        root = next((place for place in places if (place / METADATA).is_file()), None)
        if root is None:
            raise RunError(f"There is no {METADATA} in {' or '.join(map(str, places))}.")
        self.root, self.metadata = root, root / METADATA
        try:
            self.schema = pq.read_schema(self.metadata)
            self.clips: int = pq.read_metadata(self.metadata).num_rows
        except (pa.ArrowException, OSError) as error:
            raise RunError(f"{self.metadata} is damaged: {error}") from None
        if checked_version(self.schema, root) is None:
            raise RunError(
                f"{self.metadata} names no format version: MotionScape did not write it, or it was rewritten."
            )

    def rows(self, columns: Sequence[str] | None = None) -> Iterator[Row]:
        if lacking := [name for name in columns or () if name not in self.schema.names]:
            raise RunError(f"{self.metadata} lacks the column {lacking[0]}.")
        try:
            with pq.ParquetFile(self.metadata) as file:
                for batch in file.iter_batches(ROWS_AT_ONCE, columns=columns, use_threads=False):
                    yield from batch.to_pylist()
        except (pa.ArrowException, OSError) as error:
            raise RunError(f"{self.metadata} is damaged: {error}") from None

    def checksums(self) -> dict[str, str]:
        """By file name. Only a release has such a list."""
        path, sums = self.root / CHECKSUMS, {}
        lines = path.read_text(encoding="utf-8-sig", errors="replace").splitlines() if path.is_file() else []
        for number, line in enumerate(lines, 1):
            if found := re.fullmatch(r"([0-9a-f]{64}) [ *](.+)", line):
                sums[found[2]] = found[1]
            elif line.strip():
                raise RunError(f"{path}, line {number}: expected a SHA-256, two spaces and a file's name.")
        return sums

    def fault_of(self, name: str, checksum: str | None) -> str | None:
        parts = PurePosixPath(name).parts
        if not parts or parts[0].startswith("/") or ".." in parts or re.search(r"[\\:\0]", name):
            return "leads outside the folder"
        if not (self.root / name).is_file():
            return "is missing"
        if checksum is None:
            return "has no checksum"
        with reading(self.root / name):
            return None if sha256(self.root / name) == checksum else "does not match its checksum"
