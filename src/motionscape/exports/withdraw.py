"""Removes the exports that are no longer asked for."""

from collections.abc import Collection
from typing import get_args

from motionscape.config.export import FormatName
from motionscape.layout import Layout
from motionscape.owned_folder import disown


def withdraw_others(layout: Layout, formats: Collection[str], parts: int) -> None:
    """Their jobs' notes go too, so that `tidy` no longer spares what they stored."""
    for name in set(get_args(FormatName)).difference(formats):
        disown(layout.exports / name)
        (layout.notes / f"export_format-{name}.json").unlink(missing_ok=True)
    for notes in list(layout.notes.glob("export_part-*.json")):
        if int(notes.stem.rpartition("-")[2]) >= parts:
            notes.unlink()
    if layout.exports.is_dir() and not layout.exports.is_symlink() and not any(layout.exports.iterdir()):
        layout.exports.rmdir()
