"""A video file as `rebuild` sees it: a thumbnail and a time for each frame."""

import itertools
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from motionscape.config.curation import IngestSettings
from motionscape.core.arrays import Array
from motionscape.core.errors import InputError
from motionscape.core.progress import progress
from motionscape.records.fingerprints import thumbnail
from motionscape.stages.ingest.decoding import DecodeLog
from motionscape.stages.ingest.stage import proxy_size
from motionscape.timeline import Timeline
from motionscape.video.picture import Picture
from motionscape.video.source import SourceVideo


@dataclass(frozen=True)
class Reel:
    thumbnails: Array  # N, flattened
    timeline: Timeline
    pts: Array
    damaged: Array
    size: tuple[int, int]  # of its clips
    changes_size: bool

    @classmethod
    def scan(cls, path: Path, scratch: Path, threads: int = 1) -> Self:
        """Numbers the frames as ingest does. The thumbnails, 1 GB an hour, go to a nameless file in `scratch`."""
        with SourceVideo(path, threads) as source, tempfile.TemporaryFile(dir=scratch) as file:
            log = DecodeLog(source)
            frames = iter(progress(log.frames(), source.stream.frames, "frames"))
            if (first := next(frames, None)) is None:
                raise InputError("no frame could be decoded")
            picture = Picture.of(first, source.stream)
            size = proxy_size(picture.size, IngestSettings().proxy_pixels)
            for frame in picture.convert(itertools.chain([first], frames), size):
                file.write(thumbnail(frame).tobytes())
            file.flush()
            thumbnails = np.asarray(np.memmap(file, np.uint8, "r")).reshape(len(log.pts), -1)
            timeline = Timeline(log.edges_s())
            return cls(thumbnails, timeline, np.array(log.pts), log.damaged(), picture.size, bool(log.new_shapes))
