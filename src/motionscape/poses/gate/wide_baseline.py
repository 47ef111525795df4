"""Two- and three-view checks over wide baselines: parallax, zoom, and error beside that of a fundamental matrix."""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from motionscape.core.arrays import Array
from motionscape.poses.bundle.adjustment import Bundle
from motionscape.poses.bundle.state import CENTRE, rotations
from motionscape.poses.solution import REFERENCE_SIZE_PX
from motionscape.poses.solver.initialization import fit_rotation
from motionscape.poses.tracking.tracks import SQRT_INFO, Tracks, principal_weights

TICK_S = 0.4
CONTEXT_TICKS = 6  # on either side
MIN_TRACKS = 16
FLOOR_PX = 0.1
MIN_RELIEF = 1.6


class Comparison(NamedTuple):
    parallax_px: float = 0.0  # what no turn explains
    relief: float = 0.0  # what a turn and a zoom together don't explain, in multiples of the noise
    log_zoom: float = 0.0
    excess_error: float = 0.0
    wide_error_px: float = np.nan


def compare_views(bundle: Bundle, time_s: Array) -> dict[str, Array]:
    """Those fields of `Evidence` that come from such views. The tracks are in order of their first frame."""
    ticks = np.unique(np.searchsorted(time_s, np.linspace(time_s[0], time_s[-1], int(np.ptp(time_s) / TICK_S) + 2)))
    longest, comparisons = bundle.tracks.count.max(initial=0), []
    for tick in ticks:
        near = bundle.tracks.take(slice(*np.searchsorted(bundle.tracks.first, (tick - longest, tick + 1))))
        comparisons.append(_compare(bundle, *_widest_views(near.take(near.end > tick), tick, time_s)))
    parallax, relief, log_zoom, excess, wide_error = np.array(comparisons).T

    # Flying at a wall is like zooming at it, but not if the views before or after have shown how far away it is.
    flat = sliding_window_view(np.pad(relief, CONTEXT_TICKS), 2 * CONTEXT_TICKS + 1).max(axis=1) < MIN_RELIEF
    measures = {
        "parallax_px": parallax,
        "flat_zoom": np.abs(log_zoom) * flat,
        "excess_error": excess,
        "wide_error_px": wide_error,
    }
    return {name: np.interp(np.arange(len(time_s)), ticks, values) for name, values in measures.items()}


def _widest_views(alive: Tracks, frame: int, time_s: Array) -> tuple[Tracks, Array]:
    """Three frames around this one, as far apart as a fair share of its corners reach; and those corners."""
    for seconds in (4.0, 2.0, 1.0, 0.5, 0.25, 0.12):
        start_s = np.clip(time_s[frame] - seconds / 2, time_s[0], max(time_s[-1] - seconds, time_s[0]))
        earlier, later = np.minimum(np.searchsorted(time_s, (start_s, start_s + seconds)), len(time_s) - 1)
        frames, tracks = np.array([earlier, (earlier + later) // 2, later]), alive.take(alive.across(earlier, later))
        rows = (tracks.start - tracks.first) + frames[:, None]
        tracks = tracks.take(
            principal_weights(tracks.samples[rows.ravel(), SQRT_INFO])[1].reshape(3, -1).min(axis=0) > 0.08
        )
        if len(tracks) >= max(1.5 * MIN_TRACKS, len(alive) / 5):
            break
    return tracks, frames


def _compare(bundle: Bundle, tracks: Tracks, frames: Array) -> Comparison:
    if len(tracks) < MIN_TRACKS:
        return Comparison()
    before, middle, after = [bundle.rays(frame, tracks.start + frame - tracks.first) for frame in frames]
    focal_px, cameras = bundle.lens_model.focal * REFERENCE_SIZE_PX / max(tracks.size), bundle.cameras[frames]
    least = _epipolar_errors(before, after) * focal_px
    noise, high_noise = np.percentile(least, (50, 85))

    def miss(rays: Array) -> Array:
        return np.linalg.norm(rays @ fit_rotation(before, rays).T - before, axis=1) * focal_px

    log_zoom, unzoomed = _best_zoom(before, after)
    parallax = np.sqrt(max(np.percentile(miss(after), 85) ** 2 - (1.4 * high_noise) ** 2, 0))
    unexplained = np.percentile(miss(unzoomed), 85)
    relief, log_zoom = unexplained / (1.4 * high_noise + FLOOR_PX), log_zoom * (unexplained < 0.25 * parallax)
    pair_error = np.median(transfer_errors([before, after], cameras[[0, 2]])) * focal_px
    wide_error = np.median(transfer_errors([middle, before, after], cameras[[1, 0, 2]])) * focal_px
    return Comparison(parallax, relief, log_zoom, pair_error / (noise + FLOOR_PX + 0.02 * parallax), wide_error)


def transfer_errors(rays: list[Array], cameras: Array) -> Array:
    """The largest angle by which the other cameras miss each point, given its best place on the first one's ray."""
    first, *others = (seen @ turn.T for seen, turn in zip(rays, rotations(cameras), strict=True))
    baseline_crosses, ray_crosses = (
        np.cross(others, (cameras[0, CENTRE] - cameras[1:, CENTRE])[:, None]),
        np.cross(others, first),
    )
    inverse = np.maximum(
        -(baseline_crosses * ray_crosses).sum(axis=(0, 2)) / (np.square(baseline_crosses).sum(axis=(0, 2)) + 1e-300), 0
    )
    towards = first + inverse[:, None] * (cameras[0, CENTRE] - cameras[1:, CENTRE])[:, None]
    return np.linalg.norm(towards / np.linalg.norm(towards, axis=2, keepdims=True) - others, axis=2).max(axis=0)


def _best_zoom(before: Array, after: Array) -> tuple[float, Array]:
    """The log of the zoom that, with a turn, best explains the later rays; and those rays without it."""
    log_zoom, unzoomed = 0.0, after
    for _ in range(4):
        off = unzoomed - before @ fit_rotation(before, unzoomed)
        outwards = (unzoomed * unzoomed[:, 2:] - (0, 0, 1)) * unzoomed[:, 2:]
        outwards -= outwards.mean(axis=0)  # a turn takes up the rest
        size = np.linalg.norm(off, axis=1, keepdims=True)
        weighted = outwards / (1 + (size / (3 * np.median(size) + 1e-12)) ** 2)
        log_zoom += np.clip((weighted * off).sum() / ((weighted * outwards).sum() + 1e-12), -0.5, 0.5)
        unzoomed = after * (1, 1, np.exp(log_zoom))
        unzoomed /= np.linalg.norm(unzoomed, axis=1, keepdims=True)
    return log_zoom, unzoomed


def _epipolar_errors(before: Array, after: Array) -> Array:
    """Distances from the epipolar lines of a robust eight-point fundamental matrix, which assumes no calibration."""
    products, weights = (after[:, :, None] * before[:, None]).reshape(-1, 9), np.ones(len(before))
    for _ in range(5):
        matrix = np.linalg.eigh((products * weights[:, None]).T @ products)[1][:, 0]
        lines = np.linalg.norm(np.cross(before @ matrix.reshape(3, 3).T, after), axis=1) + 1e-9
        errors = np.abs(products @ matrix) / lines
        weights = (
            1 / np.maximum(lines, 0.2 * np.median(lines)) ** 2 / (1 + (errors / (2 * np.median(errors) + 1e-12)) ** 2)
        )
    return errors * len(errors) / (len(errors) - 8)
