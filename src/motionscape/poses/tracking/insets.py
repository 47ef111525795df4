"""Keeps a picture-in-picture out of the tracks. Its content moves, so it isn't found as a fixed overlay."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import cv2
import numpy as np

from motionscape.core.arrays import Array, Image
from motionscape.poses.tracking.tracked_shot import TrackedShot
from motionscape.poses.tracking.tracks import XY, Tracks
from motionscape.records.proxy import Crop

BLANK_LEVEL = 128
PATCH_RADIUS_PX = 8  # a point nearer than this to an inset has its edge in its patch


def blanked(frames: Iterable[Image], insets: Sequence[Crop]) -> Iterator[Image]:
    """Paints over the insets, in place."""
    for frame in frames:
        for inset in insets:
            inset.of(frame)[:] = BLANK_LEVEL
        yield frame


def without_insets(shot: TrackedShot, insets: Sequence[Crop]) -> TrackedShot:
    """Ends each track where it reaches an inset, and adds the insets to the overlay mask."""
    if not insets:
        return shot
    covered = np.zeros(shot.tracks.size[::-1], np.uint8)
    for inset in insets:
        inset.of(covered)[:] = 1
    near = cv2.dilate(covered, np.ones((2 * PATCH_RADIUS_PX + 1,) * 2, np.uint8)) > 0
    mask = covered > 0
    if shot.overlay_mask is not None:
        mask |= cv2.resize(shot.overlay_mask.astype(np.uint8), shot.tracks.size, interpolation=cv2.INTER_NEAREST) > 0
    return replace(shot, tracks=_until(near, shot.tracks), held_out=_until(near, shot.held_out), overlay_mask=mask)


def _until(area: Array, tracks: Tracks) -> Tracks:
    track, frame, row = tracks.flat()
    x, y = np.clip(tracks.samples[row, XY].round().astype(int), 0, np.subtract(tracks.size, 1)).T
    end, inside = tracks.end, area[y, x]
    np.minimum.at(end, track[inside], frame[inside])
    tracks = tracks.clipped(0, end)
    return tracks.take(tracks.count >= 3)
