"""Whether a trajectory keeps its scale: a point's depth must be the same from earlier views as from later ones."""

import numpy as np

from motionscape.core.arrays import Array
from motionscape.poses.bundle.adjustment import Bundle
from motionscape.poses.bundle.state import CENTRE, INVERSE, path_lengths, rotations
from motionscape.poses.tracking.tracks import SQRT_INFO, principal_weights, quantile_by

BASELINE = 0.1  # of the scene's depth: how far from a frame those views lie
MIN_PARALLAX_PX = 1.5


def measure_scale(bundle: Bundle, scene_depth: Array, noise_px: Array) -> tuple[Array, Array]:
    """For each frame, how many points have both depths, and as much of their log ratio as noise can't account for."""
    frames = bundle.tracks.frames
    path = np.cumsum(np.diff(path_lengths(bundle.cameras), prepend=0) / scene_depth)
    reaches = np.searchsorted(path, path - BASELINE) - 1, np.searchsorted(path, path + BASELINE)
    ratios = [_depth_ratios(bundle.take(some), reaches, scene_depth, noise_px) for some in bundle.tracks.batches()]
    frame, change, weight = map(np.concatenate, zip(*ratios, strict=True))
    links, middle = np.bincount(frame, minlength=frames), quantile_by(frame, change, frames, weights=weight)
    scatter = quantile_by(frame, np.abs(change - middle[frame]), frames, 0.6, weight)
    margin = (4 * scatter + 1.5 / np.maximum(links, 1)) / np.sqrt(np.maximum(links, 1))
    return links, np.nan_to_num(np.sign(middle) * np.maximum(np.abs(middle) - margin, 0))


def _depth_ratios(
    bundle: Bundle, reaches: tuple[Array, Array], scene_depth: Array, noise_px: Array
) -> tuple[Array, Array, Array]:
    """The frame, the log ratio and its weight, for each sample that should have parallax on both sides."""
    tracks, centres, focal = bundle.tracks, bundle.cameras[:, CENTRE], bundle.lens_model.focal
    track, frame, row = tracks.flat()
    rays = np.einsum("nij,nj->ni", rotations(bundle.cameras)[frame], bundle.rays(frame, row))
    weight = np.minimum(4 * principal_weights(tracks.samples[row, SQRT_INFO])[1], 1)
    # Choosing samples by their measured parallax would choose the noise, and things that move.
    expected = np.minimum(bundle.points[track, INVERSE], 4 / scene_depth[frame])
    inverses, spreads = [], []
    for reach in reaches:
        other = np.clip(reach[frame], tracks.first[track], tracks.end[track] - 1)
        there = np.arange(len(frame)) + other - frame
        baseline_cross, ray_cross = np.cross(centres[frame] - centres[other], rays[there]), np.cross(rays[there], rays)
        length = np.linalg.norm(baseline_cross, axis=1) + 1e-30
        along = (baseline_cross * ray_cross).sum(axis=1) / length
        off_course = np.sqrt(np.maximum(np.square(ray_cross).sum(axis=1) - along**2, 0))
        on_course = off_course < 0.2 * np.abs(along) + (0.2 + 2 * noise_px[frame]) / focal
        inverses.append(np.maximum(along / length, 0.1 * expected))
        spreads.append(expected * length * focal * np.minimum(weight, weight[there]) * on_course)
    spread = np.minimum(*spreads)
    good = spread > MIN_PARALLAX_PX
    return frame[good], np.log(inverses[0][good] / inverses[1][good]), np.minimum(spread[good], 6)
