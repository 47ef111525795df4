"""Frames by number from the files that the workflow writes: proxies and clips."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import av

from motionscape.core.errors import RunError


def frame_pts(path: Path) -> list[int]:
    """Each frame's timestamp, read without decoding."""
    with av.open(str(path)) as container:
        return sorted(packet.pts for packet in container.demux(video=0) if packet.pts is not None)


def read_frames(path: Path, numbers: Iterable[int], pts: Sequence[int] | None = None) -> Iterator[av.VideoFrame]:
    """These frames, in any order and with repeats; rising order is the fast one. `pts` saves a pass over the file."""
    pts = frame_pts(path) if pts is None else pts
    with av.open(str(path)) as container:
        stream = container.streams.video[0]
        stream.codec_context.thread_count = 1
        decoded, at = container.decode(stream), -1
        frame: av.VideoFrame | None = None
        for number in map(int, numbers):
            # Decoding on is cheaper than seeking, unless a key frame lies between.
            if number < at or (number > at + 1 and stream.index_entries.search_timestamp(pts[number]) > at + 1):
                container.seek(pts[number], stream=stream)
                decoded = container.decode(stream)
            if number != at:
                frame, at = next((each for each in decoded if each.pts == pts[number]), None), number
            if frame is None:
                raise RunError(f"{path} has no frame {number}. Delete the file and run again.")
            yield frame
