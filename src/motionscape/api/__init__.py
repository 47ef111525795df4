"""Reading a finished dataset from Python."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from motionscape.api.filtering import matches
from motionscape.api.published_clip import Clip
from motionscape.core.errors import RunError
from motionscape.core.layout import Layout
from motionscape.records.custom_columns import meanings
from motionscape.records.format_version import checked_version

ROWS_AT_ONCE = 256
UNREAD = ("fingerprints",)  # most of the file, and of use only to rebuild a release


@dataclass(frozen=True, eq=False, repr=False)
class Clips:
    """A dataset, or a selection from one."""

    root: Path  # the `dataset` folder
    table: pa.Table  # a row per clip; `table.to_pandas()` gives a DataFrame

    def where(self, expression: str | None) -> "Clips":
        """The clips that a filter picks, such as `split == "train" and flow_mean > 30`."""
        return Clips(self.root, self.table.filter(matches(self.table, expression))) if expression else self

    @cached_property
    def custom_columns(self) -> tuple[str, ...]:
        """The columns that the user's own rules added."""
        return tuple(meanings(self.table.schema))

    def __len__(self) -> int:
        return len(self.table)

    def __iter__(self) -> Iterator[Clip]:
        for batch in self.table.to_batches(ROWS_AT_ONCE):
            yield from (Clip(self.root, row, self.custom_columns) for row in batch.to_pylist())

    def __getitem__(self, key: int | str) -> Clip:
        """By position or by `clip_id`."""
        at = pc.index(self.table["clip_id"], key).as_py() if isinstance(key, str) else range(len(self))[key]
        if at < 0:
            raise KeyError(key)
        row: dict[str, Any] = self.table.slice(at, 1).to_pylist()[0]
        return Clip(self.root, row, self.custom_columns)

    def __repr__(self) -> str:
        return f"<{len(self):,} clips in {self.root}>"


def open_dataset(path: str | Path, filter: str | None = None) -> Clips:
    """`path` is a run's output folder, or the `dataset` folder in it."""
    root = Path(path).expanduser().absolute()
    for metadata in (Layout(root).metadata, root / Layout().metadata.name):
        if metadata.is_file():
            with pq.ParquetFile(metadata) as file:
                checked_version(file.schema_arrow, metadata.parent)
                table = file.read([name for name in file.schema_arrow.names if name not in UNREAD], use_threads=False)
            return Clips(metadata.parent, table).where(filter)
    raise RunError(f"{root} holds no dataset: neither dataset/metadata.parquet nor metadata.parquet is there.")
