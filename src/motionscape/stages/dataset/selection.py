"""The columns that depend on other videos: duplicates and splits."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from motionscape.config.export import SelectionSettings
from motionscape.core.arrays import Array
from motionscape.core.files import read_json, write_json
from motionscape.core.layout import Layout
from motionscape.core.progress import progress
from motionscape.records.frame_codes import CODES_FILE, VideoCodes
from motionscape.records.ledger import Ledger
from motionscape.records.proxy import VideoInfo
from motionscape.records.schema import clip_id
from motionscape.sources.source import Source
from motionscape.stages.dataset.duplicates import Duplicates, find_duplicates, merit
from motionscape.stages.dataset.splits import SplitRecord, assign_splits, ties

SPLITS_FILE = "splits.json"


class Selection:
    """Clips are numbered in the order of `sources` and their ledgers."""

    def __init__(self, layout: Layout, sources: Sequence[Source], settings: SelectionSettings) -> None:
        self.layout, self.sources = layout, sources
        self.ids: list[str] = []
        self.contents: list[str] = []
        tied: dict[str, list[str]] = defaultdict(list)
        videos, merits = [], []
        for number, source in enumerate(sources):
            files = layout.video(source.id)
            if content := read_json(files.info, VideoInfo).content_hash:
                tied[content] += ties(source)
            for row in Ledger.load(files.ledger).clips:
                self.ids.append(clip_id(source.name, content, row["start_frame"], row["end_frame"]))
                self.contents.append(content)
                videos.append(number)
                merits.append(merit(row))
        self.duplicates: Duplicates | None = None
        if settings.find_duplicates:
            self.duplicates = find_duplicates(self._codes, np.array(videos), np.array(merits))
            for clip, best in self.duplicates.group.items():
                tied[self.contents[clip]].append(f"video {self.contents[best]}")
        path = layout.work / SPLITS_FILE
        self.splits = assign_splits(tied, settings, read_json(path, SplitRecord) if path.exists() else SplitRecord())
        write_json(path, SplitRecord, self.splits)

    def columns(self, clip: int) -> dict[str, Any]:
        columns: dict[str, Any] = {"clip_id": self.ids[clip], "split": self.splits.by_content[self.contents[clip]]}
        if self.duplicates:
            columns["best_copy"] = clip not in self.duplicates.outdone
            if clip in self.duplicates.group:
                columns["duplicate_group"] = self.ids[self.duplicates.group[clip]]
        return columns

    def _codes(self) -> Iterator[Array]:
        for source in progress(self.sources, len(self.sources), "videos compared"):
            yield from VideoCodes.load(self.layout.video(source.id).spans / CODES_FILE).by_clip()
