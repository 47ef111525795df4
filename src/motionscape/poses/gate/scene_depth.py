"""How far away the scene is in each frame, which sets the scale of a clip."""

from itertools import pairwise

import numpy as np

from motionscape.cameras import pixel_grid
from motionscape.core.arrays import Array
from motionscape.poses.bundle.adjustment import Bundle
from motionscape.poses.bundle.state import INVERSE, path_lengths
from motionscape.poses.tracking.patches import fit_local_affine
from motionscape.poses.tracking.tracks import XY, quantile_by

GRID = (20, 12)  # places across the picture at which depth is taken
NEIGHBOURHOOD = 0.07  # of the long side
SKY = 0.03  # of the inverse depth of a frame's nearest fifth; what is farther counts as sky
FARTHEST = 1e4  # times the path's length; the depth given to a scene that shows no parallax
_PLACES = ((pixel_grid(GRID).reshape(-1, 2) + 0.5) / GRID).T


def scene_depth(bundle: Bundle, inlier: Array, inverse_depth: Array) -> Array:
    """The median over the picture, without the sky. The arguments have a value for each sample, as in `tracks.flat`."""
    (_, frame, row), frames = bundle.tracks.flat(), bundle.tracks.frames
    order = np.flatnonzero(inlier)[np.argsort(frame[inlier], kind="stable")]
    xy, inverse_depth = bundle.tracks.samples[row[order], XY] / bundle.tracks.size, inverse_depth[order]
    edges = np.searchsorted(frame[order], np.arange(frames + 1))
    medians = [_median(xy[a:b], inverse_depth[a:b], bundle.tracks.size) for a, b in pairwise(edges)]
    return _filled_in(np.array(medians), bundle)


def _median(xy_share: Array, inverse_depth: Array, size: tuple[int, int]) -> float:
    """Far things are sharp and crowded with points, while near ground is a blur with none.

    So inverse depth, which is affine in the pixels of any plane, is carried over the picture by local affine fits.
    """
    if not (unit := inverse_depth.max(initial=0)):
        return np.nan
    shape = np.divide(size, max(size))
    known, fits = np.ones((5, len(inverse_depth)), np.float32), np.empty((_PLACES.shape[1], 2, 3))
    known[:2], known[2] = (xy_share * shape).T, inverse_depth / unit
    x, y = np.ascontiguousarray(_PLACES * shape[:, None], np.float32)
    fit_local_affine(known, x, y, NEIGHBOURHOOD, fits)
    values = fits[:, 0, 2]
    # A fit reaches across the skyline, so the nearest point must be on the ground too.
    nearest = known[2, (np.square(x[:, None] - known[0]) + np.square(y[:, None] - known[1])).argmin(axis=1)]
    ground = np.sort(values[np.minimum(values, nearest) >= SKY * np.sort(values)[len(values) * 4 // 5]])
    return float(unit * ground[len(ground) // 2]) if len(ground) else np.nan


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
