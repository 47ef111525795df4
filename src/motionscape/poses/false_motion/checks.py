"""What is stored about a segment's false motion. It comes from the pictures alone, whatever the back end."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from motionscape.core.arrays import Array, ArrayRecord
from motionscape.poses.false_motion.drifting_sky import MAX_STILL_GROUND_SHARE, still_ground_share
from motionscape.poses.false_motion.frame_changes import FrameChanges
from motionscape.poses.false_motion.still_picture import MAX_MISFIT, still_picture_misfit
from motionscape.poses.false_motion.view_pairs import view_pairs
from motionscape.poses.tracking.tracked_shot import TrackedShot
from motionscape.timeline import Span, runs

FROZEN = "the picture is frozen"
STILL_PICTURE = "the picture moves like a pan or zoom across a still image"
DRIFTING_SKY = "the sky drifts while the ground stands still"


@dataclass(frozen=True)
class MotionChecks(ArrayRecord):
    frozen: Array  # per frame
    still_picture_misfit: Array  # this and the next are single numbers
    still_ground_share: Array

    @classmethod
    def of(cls, shot: TrackedShot, changes: FrameChanges) -> Self:
        pairs = view_pairs(shot.tracks, shot.time_s)
        return cls(
            changes.frozen(shot.time_s), np.array(still_picture_misfit(pairs)), np.array(still_ground_share(pairs))
        )

    def without_camera(self) -> list[tuple[Span, str]]:
        """The frames, counted from the segment's start, for which no camera path would be true."""
        if self.still_picture_misfit < MAX_MISFIT:
            return [(Span(0, len(self.frozen)), STILL_PICTURE)]
        return [(run, FROZEN) for run in runs(self.frozen)]

    @property
    def only_sky_drifts(self) -> bool:
        """If so, a hover is true, but flight is not."""
        return bool(self.still_ground_share > MAX_STILL_GROUND_SHARE)


def checks_path(folder: Path, span: Span) -> Path:
    return folder / f"{span.start_frame}-{span.end_frame}.checks.npz"
