"""Writing a Parquet table row by row, in bounded memory."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from motionscape.core.files import atomic

ROWS_PER_GROUP = 2000


@contextmanager
def table_writer(path: Path, schema: pa.Schema) -> Iterator[Callable[[dict[str, Any]], None]]:
    """Columns that a row lacks are null."""
    rows: list[dict[str, Any]] = []
    with atomic(path) as partial, pq.ParquetWriter(partial, schema, compression="zstd") as writer:

        def flush() -> None:
            if rows:
                writer.write_table(pa.Table.from_pylist(rows, schema))
                rows.clear()

        def add(row: dict[str, Any]) -> None:
            rows.append(row)
            if len(rows) == ROWS_PER_GROUP:
                flush()

        yield add
        flush()
