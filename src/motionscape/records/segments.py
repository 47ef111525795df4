"""Segments: the relevant parts of single shots, which captions, trajectories and flow each work through."""

from dataclasses import dataclass, field
from pathlib import Path

from motionscape.core.files import read_json, write_json
from motionscape.records.proxy import Crop
from motionscape.timeline import Rejection, Span

TOO_SHORT = "too short"
DROPPED = "edits", "dropped in the edits sheet"  # the stage and the reason


@dataclass(frozen=True)
class Segment:
    span: Span
    crop: Crop  # the picture without its bars, in proxy pixels
    insets: tuple[Crop, ...] = ()  # other pictures that lie over it, in pixels of the crop


@dataclass(frozen=True)
class Segmentation:
    """Every frame of a video, in one segment or one rejection."""

    segments: list[Segment]
    rejections: list[Rejection]
    kept: list[Span] = field(default_factory=list)  # by the user
    dropped: list[Span] = field(default_factory=list)  # by the user; the spans stage takes these out of the segments

    def save(self, path: Path) -> None:
        write_json(path, Segmentation, self)

    @staticmethod
    def load(path: Path) -> "Segmentation":
        return read_json(path, Segmentation)
