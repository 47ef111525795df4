"""The user's edits of one video, as spans of its frames."""

from collections.abc import Sequence

import numpy as np

from motionscape.sources.edits import Edit
from motionscape.sources.time_ranges import TimeRange
from motionscape.timeline import Span, Timeline, runs


class EditedFrames:
    """Where edits overlap, the later row wins."""

    def __init__(self, edits: Sequence[Edit], timeline: Timeline) -> None:
        time_s = timeline.time_s.tolist() if edits else []
        self.spans = [(edit, Span(*edit.time_range.frames(time_s))) for edit in edits]
        self.frame_count = len(timeline)

    def with_action(self, action: str) -> list[Span]:
        mask = np.zeros(self.frame_count, bool)
        for edit, span in self.spans:
            if edit.action:
                mask[span.rows] = edit.action == action
        return runs(mask)

    def ranges_with_action(self, action: str) -> list[Span]:
        """Of the rows that give times or a clip, and not just a video."""
        return [span for edit, span in self.spans if edit.action == action and edit.time_range != TimeRange()]

    def captions(self) -> list[tuple[Edit, Span]]:
        """In the order of the frames, and not overlapping."""
        written = [(edit, span) for edit, span in self.spans if edit.caption]
        owner = np.full(self.frame_count, -1)
        for number, (_, span) in enumerate(written):
            owner[span.rows] = number
        parts = [
            (edit, run.shifted(span.start_frame))
            for number, (edit, span) in enumerate(written)
            for run in runs(owner[span.rows] == number)
        ]
        return sorted(parts, key=lambda part: part[1])
