"""Reading and altering the table of a dataset or release."""

import pyarrow as pa
import pyarrow.parquet as pq

from motionscape.core.files import sha256


def rows_by_name(folder):
    """By the stem of the source's name."""
    rows = pq.read_table(folder / "metadata.parquet").to_pylist()
    return {row["source"].rpartition("/")[2].removesuffix(".mp4"): row for row in rows}


def rewrite(folder, version=None, **values):
    """Sets these columns in the first row, and makes the list of checksums agree."""
    path = folder / "metadata.parquet"
    table, before = pq.read_table(path), sha256(path)
    first, *others = table.to_pylist()
    schema = table.schema.with_metadata({"motionscape_format_version": version}) if version else table.schema
    path.unlink()
    pq.write_table(pa.Table.from_pylist([first | values, *others], schema), path)
    if (sums := folder / "SHA256SUMS").exists():
        sums.write_text(sums.read_text().replace(before, sha256(path)))
