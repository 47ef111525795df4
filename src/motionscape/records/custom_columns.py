"""Columns that a user's own rule adds to the dataset: a Parquet table for each video, with a row for each clip."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from motionscape.core.errors import RunError
from motionscape.core.tables import table_writer
from motionscape.records.columns import Column
from motionscape.timeline import Span

KEY = "start_frame"
MEANING = b"meaning"  # in a field's metadata; it also tells these columns from all others


def save_columns(path: Path, columns: Sequence[Column], rows: Mapping[Span, Mapping[str, Any]]) -> None:
    """`rows` has the values of each clip. Those that it lacks are null."""
    if unknown := {name for row in rows.values() for name in row} - {column.name for column in columns}:
        raise RunError(f"{min(unknown)} is not among the columns that were declared.")
    fields = [pa.field(column.name, column.type, metadata={MEANING: column.meaning}) for column in columns]
    with table_writer(path, pa.schema([(KEY, pa.int64()), *fields])) as add:
        for span, row in rows.items():
            add({**row, KEY: span.start_frame})


def load_columns(path: Path, clips: Collection[int]) -> dict[int, dict[str, Any]]:
    """By each clip's start frame."""
    listed = pq.read_table(path, use_threads=False).to_pylist()
    rows = {row.pop(KEY): row for row in listed}
    if len(rows) < len(listed) or rows.keys() - clips:
        raise RunError(f"{path} must have at most one row for each clip, under the clip's {KEY}.")
    return rows


def custom_fields(paths: Iterable[Path], taken: Collection[str]) -> list[pa.Field]:
    """Of one rule's tables. A table that another program wrote may have no types where it has no rows."""
    schemas = {path: pq.read_schema(path) for path in paths}
    if lacking := [path for path, schema in schemas.items() if schema.names and KEY not in schema.names]:
        raise RunError(f"{lacking[0]} needs a column {KEY}, which says which clip each row is about.")
    stage = next(iter(schemas)).stem
    try:
        schema = pa.unify_schemas(list(schemas.values()), promote_options="permissive")
    except pa.ArrowException as error:
        raise RunError(f"The tables of {stage} disagree on a column's type: {error}") from None
    fields = [field for field in schema if field.name != KEY]
    for field in fields:
        if field.name in taken or not re.fullmatch(r"[a-z][a-z0-9_]*(?<!file_name)(?<!file_names)", field.name):
            raise RunError(f"{stage} can't add a column {field.name!r}: it needs a new name, such as tree_share.")
    return [field.with_metadata({MEANING: meanings(schema).get(field.name, f"From {stage}.")}) for field in fields]


def meanings(schema: pa.Schema) -> dict[str, str]:
    """Of the custom columns in a table."""
    return {field.name: field.metadata[MEANING].decode() for field in schema if MEANING in (field.metadata or {})}
