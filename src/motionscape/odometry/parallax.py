"""What parallax says about a trajectory: whether the camera moved at all, and whether its scale holds."""

import numpy as np

from motionscape.arrays import Array
from motionscape.odometry.bundle import Bundle
from motionscape.odometry.growth import best_turn
from motionscape.odometry.optics import CX, CY, READOUT
from motionscape.odometry.state import (
    CENTRE,
    SHIFT,
    ZOOM,
    rotations,
)
from motionscape.odometry.tracks import SWEEP, WHITEN, XY, Tracks, quantile_by

BASELINE = 0.08  # of the scene's depth: how far from a frame the views lie that measure depth before and after it
LEAST_PARALLAX_PX = 2.5
FEWEST_PAIRS = 10


def _rays(bundle: Bundle, frames: Array | int, rows: Array) -> Array:
    """Of some samples, in their cameras."""
    optics, samples, cameras = bundle.optics, bundle.tracks.samples[rows], bundle.cameras[frames]
    centre = optics.values[[CX, CY]]
    pixels = samples[:, XY] - optics.values[READOUT] * samples[:, SWEEP]
    return optics.rays((pixels - centre - cameras[..., SHIFT]) / cameras[..., ZOOM, None] + centre)


def measure_scale(bundle: Bundle, scene_depth: Array) -> tuple[Array, Array]:
    """For each frame, how many points have a depth both from earlier and from later views, and the log ratio of those."""
    tracks, centres = bundle.tracks, bundle.cameras[:, CENTRE]
    path = np.cumsum(np.linalg.norm(np.diff(centres, axis=0, prepend=centres[:1]), axis=1) / scene_depth)
    reaches = np.searchsorted(path, path - BASELINE) - 1, np.searchsorted(path, path + BASELINE)
    frames, changes, weights = [np.zeros(0, int)], [np.zeros(0)], [np.zeros(0)]
    for batch in range(0, len(tracks), 3000):
        some = tracks.take(slice(batch, batch + 3000))
        track, frame, row = some.flat()
        rays = np.einsum("nij,nj->ni", rotations(bundle.cameras)[frame], _rays(bundle, frame, row))
        xx, xy, yy = tracks.samples[row, WHITEN].T
        sharpness = (xx + yy) / 2 - np.hypot((xx - yy) / 2, xy)
        inverses, spreads = [], []
        for reach in reaches:
            other = np.clip(reach[frame], some.first[track], some.end[track] - 1)
            there = np.arange(len(frame)) + other - frame
            slope, swing = np.cross(centres[frame] - centres[other], rays[there]), np.cross(rays[there], rays)
            pull, length = (slope * swing).sum(axis=1), np.linalg.norm(slope, axis=1) + 1e-30
            inverses.append(pull / length**2)
            spreads.append(
                pull / length * bundle.optics.focal * np.minimum(3 * np.minimum(sharpness, sharpness[there]), 1)
            )
        spread = np.minimum(*spreads)
        good = spread > LEAST_PARALLAX_PX
        frames.append(frame[good])
        changes.append(np.log(inverses[0][good] / inverses[1][good]))
        weights.append(np.minimum(spread[good], 15))
    frame, change, weight = map(np.concatenate, (frames, changes, weights))
    return np.bincount(frame, minlength=tracks.frames), quantile_by(frame, change, tracks.frames, weights=weight)


def measure_parallax(bundle: Bundle, track_error: Array, time_s: Array) -> tuple[Array, Array]:
    """For each frame, the motion in pixels that no turn explains, and any magnification that comes without parallax."""
    ticks = np.unique(np.searchsorted(time_s, np.arange(time_s[0], time_s[-1] + 1e-9, 0.5)))
    sound = bundle.take(track_error <= 3 * np.median(track_error)) if len(track_error) else bundle
    measures = np.array([_compare_views(sound, *_widest_pair(sound.tracks, tick, time_s)) for tick in ticks])
    parallax, zoom = (np.interp(np.arange(len(time_s)), ticks, measure) for measure in measures.T)
    return parallax, zoom


def _widest_pair(tracks: Tracks, frame: int, time_s: Array) -> tuple[int, int]:
    """Frames around this one, as far apart as a fair share of its tracks reach."""
    alive = tracks.take((tracks.first <= frame) & (tracks.end > frame))
    for seconds in (2.5, 1.2, 0.6, 0.3, 0.1):
        start_s = np.clip(time_s[frame] - seconds / 2, time_s[0], max(time_s[-1] - seconds, time_s[0]))
        earlier, later = np.minimum(np.searchsorted(time_s, (start_s, start_s + seconds)), len(time_s) - 1)
        if len(alive.across(earlier, later)) >= max(FEWEST_PAIRS, len(alive) / 6):
            break
    return earlier, later


def _compare_views(bundle: Bundle, earlier: int, later: int) -> tuple[float, float]:
    bundle = bundle.take(bundle.tracks.across(earlier, later))
    if len(bundle.points) < FEWEST_PAIRS:
        return 0.0, 0.0
    tracks, focal = bundle.tracks, bundle.optics.focal
    before, after = (_rays(bundle, frame, tracks.start + frame - tracks.first) for frame in (earlier, later))
    at = np.cumsum(tracks.count) - tracks.count - tracks.first
    error = bundle.errors()[0]
    noise = np.percentile(np.linalg.norm(error[at + later] - error[at + earlier], axis=1), 75)

    def miss(rays: Array) -> float:
        return float(np.percentile(np.linalg.norm(rays @ best_turn(before, rays).T - before, axis=1), 75)) * focal

    log_zoom, unzoomed = 0.0, after
    for _ in range(3):
        turned = before @ best_turn(before, unzoomed)
        outwards = (unzoomed * unzoomed[:, 2:] - (0, 0, 1)) * unzoomed[:, 2:]
        spare = outwards - outwards.mean(axis=0)  # a turn takes up the rest
        log_zoom += np.clip((spare * (unzoomed - turned)).sum() / (np.square(spare).sum() + 1e-12), -0.5, 0.5)
        unzoomed = after * (1, 1, np.exp(log_zoom))
        unzoomed /= np.linalg.norm(unzoomed, axis=1, keepdims=True)
    parallax = np.sqrt(max(miss(after) ** 2 - noise**2, 0))
    return float(parallax), float(abs(log_zoom) * (miss(unzoomed) < 1.3 * noise + 0.03))
