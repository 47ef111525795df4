"""Removes the exports that are no longer asked for, and the notes for which `tidy` would spare their windows."""

from collections.abc import Collection, Iterable
from contextlib import suppress
from typing import get_args

from motionscape.config.export import FormatName
from motionscape.core.layout import Layout
from motionscape.core.owned_folder import JOURNAL, disown


def unlisted_exports(layout: Layout, formats: Collection[str]) -> dict[str, int]:
    """With when each was written, so that one that has come back is withdrawn again."""
    journals = {name: layout.exports / name / JOURNAL for name in get_args(FormatName) if name not in formats}
    return {name: journal.stat().st_mtime_ns for name, journal in journals.items() if journal.exists()}


def withdraw(layout: Layout, formats: Iterable[str]) -> None:
    for name in formats:
        (layout.notes / f"export_format-{name}.json").unlink(missing_ok=True)
        disown(layout.exports / name)
    with suppress(OSError):  # it still holds something
        layout.exports.rmdir()


def forget_parts_from(layout: Layout, first_unused: int) -> None:
    for notes in list(layout.notes.glob("export_part-*.json")):
        if int(notes.stem.rpartition("-")[2]) >= first_unused:
            notes.unlink(missing_ok=True)
