"""Cuts one source's released clips from a file, and checks each clip that it wrote."""

import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

import av
import numpy as np

from motionscape.arrays import Array
from motionscape.cameras import PixelMap
from motionscape.clips.cutting import write_clip
from motionscape.clips.seeking import NumberedSource
from motionscape.config.curation import ClipSettings
from motionscape.errors import InputError
from motionscape.files import atomic, sha256
from motionscape.ledger import span_columns
from motionscape.release.adapting import adapted_columns, write_adapted_cameras
from motionscape.release.evidence import Evidence, Wanted
from motionscape.release.locating import Match, locate
from motionscape.release.package import Row, video_name
from motionscape.release.reel import Reel
from motionscape.timeline import Span

DAMAGED = "the video is damaged there"
MISCUT = "the clip that was cut does not match its fingerprints"


class Recutter:
    def __init__(self, path: Path, checksum: str, scratch: Path, settings: ClipSettings) -> None:
        """Raises InputError if the file is no video."""
        self.path, self.checksum, self.scratch = path, checksum, scratch
        self.reel = Reel.scan(path, scratch)
        self.settings = settings.model_copy(update={"copy_frames": False}) if self.reel.changes_size else settings

    def find(self, rows: Sequence[Row]) -> list[Match | str]:
        if (self.checksum, len(self.reel.timeline)) == (rows[0]["source_sha256"], rows[0]["source_frames"]):
            return [
                Match(row["start_frame"] + np.arange(row["frames"]), np.arange(row["frames"]), "checksum")
                for row in rows
            ]
        return locate([Wanted.of(row) for row in rows], self.reel.thumbnails, self.reel.timeline)

    def write(self, row: Row, match: Match, release: Path, dataset: Path) -> Row:
        """Returns the columns that differ from the release's. Raises InputError rather than leave a wrong clip."""
        reel, wanted, span = self.reel, Wanted.of(row), Span(int(match.frames[0]), int(match.frames[-1]) + 1)
        if reel.damaged[span.rows].any():
            raise InputError(DAMAGED)
        columns, rate = adapted_columns(row, wanted.time_s, match.rows, reel.size)
        columns |= {"file_name": video_name(row["clip_id"]), "matched_by": match.settled_by}
        is_whole_span = len(match.frames) == len(span)
        with (
            atomic(dataset / columns["file_name"]) as partial,
            NumberedSource(self.path, reel.pts, 1)
            if is_whole_span
            else _Picked(self.path, reel.pts, match.frames) as source,
        ):
            if is_whole_span:
                write_clip(partial, source, span, rate, self.settings)
            else:
                settings = self.settings.model_copy(update={"copy_frames": False})
                write_clip(partial, source, Span(0, len(match.frames)), rate, settings)
            columns["video_sha256"] = sha256(partial)
            if columns["video_sha256"] != row["video_sha256"] and not self._shows(partial, wanted, match.rows):
                raise InputError(MISCUT)
        if row["cameras"]:
            size = row["width"], row["height"]
            with atomic(dataset / row["cameras"]) as partial:
                if (len(match.rows), reel.size) == (row["frames"], size):
                    shutil.copyfile(release / row["cameras"], partial)
                else:
                    write_adapted_cameras(
                        partial, release / row["cameras"], match.rows, PixelMap.resize(size, reel.size)
                    )
                columns["cameras_sha256"] = sha256(partial)
        if match.settled_by != "checksum":
            columns |= span_columns(span, reel.timeline) | {"source_sha256": self.checksum}
            columns |= {"source_codec": None, "source_format": None}
            columns |= {"source_frames": len(reel.timeline), "source_seconds": float(reel.timeline.edges_s[-1])}
            columns["released_frames"] = (row["start_frame"] + match.rows).tolist()
        return columns

    def _shows(self, clip: Path, wanted: Wanted, rows: Array) -> bool:
        written = Reel.scan(clip, self.scratch)
        if len(written.timeline) != len(rows) or written.damaged.any():
            return False
        evidence = Evidence(wanted, written.thumbnails, np.arange(len(rows)), rows)
        return evidence.is_alike(each_frame=True) and not any(evidence.beats(shift, 0) for shift in (-1, 1))


class _Picked(NumberedSource):
    """Only some of a source's frames, numbered anew."""

    def __init__(self, path: Path, pts: Array, picked: Array) -> None:
        super().__init__(path, pts, threads=1)
        self.picked = picked

    def frames(self, span: Span) -> Iterator[av.VideoFrame]:
        for number in self.picked[span.rows].tolist():
            yield from super().frames(Span(number, number + 1))
