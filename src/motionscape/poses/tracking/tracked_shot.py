"""A tracked shot, with its tracks split into those that a solver fits and those held out for the gate."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from motionscape.cameras import Lens
from motionscape.core.arrays import Array, Image
from motionscape.poses.bundle.lens_model import CX, CY, LensModel
from motionscape.poses.tracking.observation_weights import downweight_blurred, downweight_lost
from motionscape.poses.tracking.tracker import Tracking, track
from motionscape.poses.tracking.tracks import XY, Tracks

HOLD_OUT_EVERY = 4


@dataclass(frozen=True)
class TrackedShot:
    time_s: Array
    tracks: Tracks
    held_out: Tracks  # no back end may look at these
    step_px: Array  # per frame, how far the picture has moved since the one before
    overlay_mask: Array | None
    doubled: Array | bool = False  # per frame: known from its pixels to repeat the one before

    @classmethod
    def of(cls, frames: Iterable[Image], time_s: Array) -> Self:
        return cls.from_tracking(track(frames), time_s)

    @classmethod
    def from_tracking(cls, tracking: Tracking, time_s: Array) -> Self:
        held = np.arange(len(tracking.tracks)) % HOLD_OUT_EVERY == 1
        tracks, held_out = tracking.tracks.take(~held), tracking.tracks.take(held)
        downweight_blurred(tracks, tracking.step_px)
        downweight_lost(tracking.tracks)
        return cls(time_s, tracks, held_out, tracking.step_px, tracking.overlay_mask)

    @cached_property
    def repeated(self) -> Array:
        """Frames in which a picture that is moving before and after stands still."""
        around = sliding_window_view(np.pad(self.step_px, 4, mode="reflect"), 9)
        pace = np.minimum(around[:, :4].max(axis=1), around[:, 5:].max(axis=1))
        still = (pace > 0.25) & (self.step_px < np.minimum(0.08 * pace, 0.15))
        return (still | self.doubled) & (self.tracks.links() > 0)


def to_solver_lens(tracks: Tracks, lens: Lens, intrinsics: Array | None = None) -> tuple[Tracks, LensModel]:
    """The solver's nearest lens, and a copy of the tracks as that lens would have seen them.

    `intrinsics` are those of each frame, where they differ from the lens's by a zoom and a shift.
    """
    lens_model, tracks = LensModel.nearest(lens, tracks.size), tracks.at(np.arange(tracks.frames))
    if lens.camera_model == "pinhole":
        return tracks, lens_model
    frames = tracks.flat()[1]
    for start in range(0, len(frames), 200_000):
        rows = slice(start, start + 200_000)
        own = lens.intrinsics if intrinsics is None else intrinsics[frames[rows]]
        zoom, centre = own[..., :1] / lens.intrinsics[0], lens_model.values[[CX, CY]]
        seen = lens_model.project(lens.rays((tracks.samples[rows, XY] - own[..., 2:]) / zoom + centre))
        tracks.samples[rows, XY] = (seen - centre) * zoom + own[..., 2:]
    return tracks, lens_model
