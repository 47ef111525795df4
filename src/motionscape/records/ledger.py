"""What became of each frame of one video: a row per clip and a row per rejected span."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from motionscape.timeline import Span, Timeline


@dataclass(frozen=True)
class Ledger:
    clips: list[dict[str, Any]]
    rejected: list[dict[str, Any]]

    @property
    def clip_spans(self) -> list[Span]:
        return [Span(row["start_frame"], row["end_frame"]) for row in self.clips]

    def check(self, frame_count: int) -> None:
        """Every frame is in exactly one row."""
        edges = sorted((row["start_frame"], row["end_frame"]) for row in (*self.clips, *self.rejected))
        if [start for start, _ in edges] + [frame_count] != [0] + [end for _, end in edges]:
            raise AssertionError(f"These spans don't tile {frame_count} frames: {edges}")

    def save(self, path: Path) -> None:
        path.write_text(json.dumps(vars(self), default=lambda value: np.asarray(value).tolist()))

    @classmethod
    def load(cls, path: Path) -> Self:
        return cls(**json.loads(path.read_bytes()))


def span_columns(span: Span, timeline: Timeline) -> dict[str, Any]:
    return {
        "start_frame": int(span.start_frame),
        "end_frame": int(span.end_frame),
        "start_s": float(timeline.edges_s[span.start_frame]),
        "end_s": float(timeline.edges_s[span.end_frame]),
    }
