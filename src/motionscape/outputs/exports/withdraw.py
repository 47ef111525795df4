"""Removes the exports that are no longer asked for, and the records for which `tidy` would spare their windows."""

from collections.abc import Collection, Iterable
from contextlib import suppress
from typing import get_args

from motionscape.config.export import FormatName
from motionscape.core.layout import STORE_JOURNAL, Layout
from motionscape.core.owned_folder import JOURNAL, disown


def unlisted_exports(layout: Layout, formats: Collection[str]) -> dict[str, int]:
    """With when each was written, so that one that has come back is withdrawn again."""
    journals = {name: layout.exports / name / JOURNAL for name in get_args(FormatName) if name not in formats}
    return {name: journal.stat().st_mtime_ns for name, journal in journals.items() if journal.exists()}


def withdraw(layout: Layout, formats: Iterable[str]) -> None:
    for name in formats:
        _forget(layout, f"export_format-{name}")
        disown(layout.exports / name)
    with suppress(OSError):  # it still holds something
        layout.exports.rmdir()


def forget_parts_from(layout: Layout, first_unused: int) -> None:
    for journal in list(layout.jobs.glob(f"export_part-*{STORE_JOURNAL}")):
        if int(journal.stem.rpartition("-")[2]) >= first_unused:
            _forget(layout, journal.stem)


def _forget(layout: Layout, job: str) -> None:
    for suffix in ".json", STORE_JOURNAL:
        (layout.jobs / f"{job}{suffix}").unlink(missing_ok=True)
