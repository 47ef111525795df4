"""How far away the scene is in each frame, which sets the scale of a clip."""

import numpy as np
from scipy.spatial import KDTree

from motionscape.core.arrays import Array
from motionscape.poses.bundle.adjustment import Bundle
from motionscape.poses.bundle.state import INVERSE, path_lengths
from motionscape.poses.tracking.tracks import XY, quantile_by

NEIGHBOURS, WIDEST_GAP = 3, 0.15  # the gap is a share of the long side
SKY = 0.03  # of the inverse depth of a frame's nearest fifth; what is farther counts as sky
FARTHEST = 1e4  # times the path's length; the depth given to a scene that shows no parallax


def scene_depth(bundle: Bundle, inlier: Array, inverse_depth: Array) -> Array:
    """The median over the picture, without the sky. The arguments have a value for each sample, as in `tracks.flat`."""
    (_, frame, row), frames = bundle.tracks.flat(), bundle.tracks.frames
    frame, row, inverse_depth = frame[inlier], row[inlier], inverse_depth[inlier]
    area = _areas(frame, bundle.tracks.samples[row, XY] / max(bundle.tracks.size))
    area *= inverse_depth >= SKY * quantile_by(frame, inverse_depth, frames, 0.8)[frame]
    return _filled_in(quantile_by(frame, inverse_depth, frames, weights=area), bundle)


def _areas(frame: Array, xy_share: Array) -> Array:
    """How much of its frame each sample stands for. Far things are sharp and crowded with points; near ones blur."""
    apart = np.column_stack([2.0 * frame, xy_share])  # no sample has a neighbour in another frame
    distance = KDTree(apart).query(apart, [NEIGHBOURS + 1])[0][:, 0]
    return np.clip(distance, 1e-3, WIDEST_GAP) ** 2


def _filled_in(inverse_depth: Array, bundle: Bundle) -> Array:
    """Frames around which the camera barely moves can't measure depth, and take their neighbours'."""
    path, frames = path_lengths(bundle.cameras), np.arange(len(inverse_depth))
    if not path[-1]:
        return np.ones(len(frames))
    track, frame, _ = bundle.tracks.flat()
    swept = (
        (path[bundle.tracks.end - 1] - path[bundle.tracks.first]) * bundle.points[:, INVERSE] * bundle.lens_model.focal
    )
    swept = np.nan_to_num(quantile_by(frame, swept[track], len(frames)))
    known = (inverse_depth > 0) & (swept >= min(2.0, swept.max() / 2))
    if not known.any():
        return np.full(len(frames), FARTHEST * path[-1])
    return np.exp(-np.interp(frames, frames[known], np.log(inverse_depth[known])))
