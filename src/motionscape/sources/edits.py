"""The `edits` sheet, in which the user keeps, drops or recaptions a video, a time range or a clip."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from motionscape.core.errors import RunError
from motionscape.core.hashing import clip_id_prefix
from motionscape.sources.csv_rows import read_rows
from motionscape.sources.folders import is_video_name
from motionscape.sources.index import SourceIndex
from motionscape.sources.sheet import VIDEO_HEADERS
from motionscape.sources.source import Source
from motionscape.sources.time_ranges import TimeRange, pop_range

KEEP, DROP = "keep", "drop"
CLIP_ID = re.compile(r"([0-9a-f]{12})_(\d{7,})_(\d{7,})(?:\.mp4|\.npz)?")


@dataclass(frozen=True)
class Edit:
    row: int
    sources: list[str] = field(default_factory=list)  # the names of the videos that it means
    clip_id_prefix: str | None = None  # which names a video too, once its content is known
    time_range: TimeRange = field(default_factory=TimeRange)
    action: str | None = None
    caption: str | None = None

    @classmethod
    def from_dict(cls, values: dict[str, Any]) -> Self:
        return replace(cls(**values), time_range=TimeRange(**values["time_range"]))


class EditIndex:
    def __init__(self, edits: Sequence[Edit]) -> None:
        self.by_name: dict[str, list[Edit]] = defaultdict(list)
        self.by_prefix: dict[str, list[Edit]] = defaultdict(list)
        for edit in edits:
            for name in edit.sources:
                self.by_name[name].append(edit)
            if edit.clip_id_prefix:
                self.by_prefix[edit.clip_id_prefix].append(edit)

    def of(self, source: str, content_hash: str) -> list[Edit]:
        """One video's edits, in the sheet's order."""
        edits = *self.by_name.get(source, ()), *self.by_prefix.get(clip_id_prefix(source, content_hash), ())
        return sorted(edits, key=lambda edit: edit.row)


def read_edits(path: Path, sources: list[Source]) -> list[Edit]:
    index, edits = SourceIndex(sources), []
    for row, cells in read_rows(path, {"video": VIDEO_HEADERS, "clip_id": ("clip", "window_id")}):
        try:
            edits.append(_edit(row, cells, index, path.parent))
        except ValueError as error:
            raise RunError(f"{path.name}, row {row}: {error}") from None
    return edits


def _edit(row: int, cells: dict[str, str], index: SourceIndex, folder: Path) -> Edit:
    time_range, action = pop_range(cells), cells.get("action", "").lower() or None
    caption = " ".join(cells.get("caption", "").split()) or None
    if action not in (KEEP, DROP, None):
        raise ValueError(f"action is {cells['action']!r}. Write {KEEP} or {DROP}, or leave it empty.")
    if "clip_id" in cells:
        if not (clip := CLIP_ID.fullmatch(cells["clip_id"].rpartition("/")[2].lower())):
            raise ValueError(f"clip_id is {cells['clip_id']!r}, but should look like 0123456789ab_0000000_0000150.")
        if time_range != TimeRange():
            raise ValueError("it has both a clip_id and times. For a part of a clip, give its video and the times.")
        return Edit(row, [], clip[1], TimeRange(start_frame=int(clip[2]), end_frame=int(clip[3])), action, caption)
    if "video" not in cells:
        raise ValueError("it needs a video or a clip_id.")
    # Never from the current folder: an edit must mean the same wherever the next run starts.
    names = sorted(index.names_meant_by(video := cells["video"], folder) or index.names_ending_in(video))
    if len(names) > 1 and "*" not in video and is_video_name(video):
        raise ValueError(f"{video} may be {names[0]} or {names[1]}. Write the whole name.")
    return Edit(row, names, None, time_range, action, caption)
