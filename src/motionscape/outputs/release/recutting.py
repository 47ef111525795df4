"""Cuts one source's released clips from a file, and checks each clip that it wrote."""

import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

import av
import numpy as np

from motionscape.cameras import PixelMap
from motionscape.config.curation import ClipSettings
from motionscape.core.arrays import Array
from motionscape.core.errors import InputError, RunError
from motionscape.core.files import atomic, sha256
from motionscape.outputs.release.adapting import adapted_columns, write_adapted_cameras
from motionscape.outputs.release.checking import Match
from motionscape.outputs.release.evidence import Evidence, Wanted
from motionscape.outputs.release.locating import locate
from motionscape.outputs.release.package import Row
from motionscape.outputs.release.reel import Reel
from motionscape.records.ledger import span_columns
from motionscape.records.schema import video_name
from motionscape.stages.clips.cutting import write_clip
from motionscape.stages.clips.seeking import NumberedSource
from motionscape.timeline import Span
from motionscape.video.source_io import FileStamp, ReadError

DAMAGED = "the video is damaged there"
MISCUT = "the clip that was cut does not match its fingerprints"


class Recutter:
    def __init__(self, path: Path, checksum: str, scratch: Path, settings: ClipSettings) -> None:
        """Raises InputError if the file is no video."""
        self.path, self.checksum, self.scratch, self.settings = path, checksum, scratch, settings
        self.stamp = FileStamp(path)
        self.reel = Reel.scan(path, scratch)

    def cut(self, rows: Sequence[Row], chosen: Sequence[int], release: Path, dataset: Path) -> Iterator[Row | str]:
        """For each chosen row, the columns that differ from the release's, or why no clip was written.

        The other rows are looked for too, since they tell the time for their neighbours.
        """
        matches = self._find(rows)
        with _PickedSource(self.path, self.reel.pts, threads=1) as source:
            for at in chosen:
                row, match = rows[at], matches[at]
                if isinstance(match, str):
                    yield match
                    continue
                try:
                    columns = self._write_video(row, match, source, dataset)
                except InputError as fault:
                    yield str(fault)
                else:
                    yield columns | self._write_cameras(row, match, release, dataset) | self._origin(row, match)

    def _find(self, rows: Sequence[Row]) -> list[Match | str]:
        if (self.checksum, len(self.reel.timeline)) != (rows[0]["source_sha256"], rows[0]["source_frames"]):
            return locate([Wanted.of(row) for row in rows], self.reel.thumbnails, self.reel.timeline)
        numbers = ((row["start_frame"], np.arange(row["frames"])) for row in rows)
        return [Match(start + each, each, "checksum") for start, each in numbers]

    def _write_video(self, row: Row, match: Match, source: "_PickedSource", dataset: Path) -> Row:
        wanted, span, settings = Wanted.of(row), match.span, self.settings
        if self.reel.damaged[span.rows].any():
            raise InputError(DAMAGED)
        source.picked = None if len(match.frames) == len(span) else match.frames
        if source.picked is not None:
            span = Span(0, len(match.frames))
        if source.picked is not None or self.reel.changes_size:
            settings = settings.model_copy(update={"copy_frames": False})
        columns, rate = adapted_columns(row, wanted.time_s, match.rows, self.reel.size)
        with atomic(dataset / video_name(row["clip_id"])) as partial:
            try:
                write_clip(partial, source, span, rate, settings)
            except ReadError:
                raise
            except RunError as error:  # this copy's frames don't come out as they did a moment ago
                self.stamp.check()
                raise InputError(MISCUT) from error
            checksum = sha256(partial)
            if checksum != row["video_sha256"] and not self._shows(partial, wanted, match.rows):
                raise InputError(MISCUT)
        return columns | {"file_name": video_name(row["clip_id"]), "video_sha256": checksum}

    def _write_cameras(self, row: Row, match: Match, release: Path, dataset: Path) -> Row:
        if row["cameras"] is None:
            return {}
        released, size = release / row["cameras"], (row["width"], row["height"])
        with atomic(dataset / row["cameras"]) as partial:
            if (len(match.rows), self.reel.size) == (row["frames"], size):
                shutil.copyfile(released, partial)
            else:
                write_adapted_cameras(partial, released, match.rows, PixelMap.resize(size, self.reel.size))
            return {"cameras_sha256": sha256(partial)}

    def _origin(self, row: Row, match: Match) -> Row:
        """Frame numbers and the source's identity describe the file that the clip was cut from."""
        if match.settled_by == "checksum":
            return {"matched_by": match.settled_by}
        timeline = self.reel.timeline
        return span_columns(match.span, timeline) | {
            "matched_by": match.settled_by,
            "released_frames": (row["start_frame"] + match.rows).tolist(),
            "source_sha256": self.checksum,
            "source_codec": None,
            "source_format": None,
            "source_frames": len(timeline),
            "source_seconds": timeline.seconds(timeline.whole),
        }

    def _shows(self, clip: Path, wanted: Wanted, rows: Array) -> bool:
        written = Reel.scan(clip, self.scratch)
        if len(written.timeline) != len(rows) or written.damaged.any():
            return False
        evidence = Evidence(wanted, written.thumbnails, np.arange(len(rows)), rows)
        return evidence.is_alike(each_frame=True) and not any(evidence.beats(shift, 0) for shift in (-1, 1))


class _PickedSource(NumberedSource):
    picked: Array | None = None  # while set, these are the only frames, numbered from 0

    def frames(self, span: Span) -> Iterator[av.VideoFrame]:
        for part in [span] if self.picked is None else (Span(n, n + 1) for n in self.picked[span.rows].tolist()):
            yield from super().frames(part)
