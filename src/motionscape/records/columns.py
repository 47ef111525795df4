"""How a column of `metadata.parquet` is declared. Each module that measures something lists its own `COLUMNS`."""

from dataclasses import dataclass

import pyarrow as pa


@dataclass(frozen=True)
class Column:
    name: str
    type: pa.DataType
    meaning: str  # one line, with its unit; the manual and a release's metadata quote it
