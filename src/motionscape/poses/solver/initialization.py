"""Solves a few keyframes with no history."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from motionscape.core.arrays import Array
from motionscape.poses.bundle.adjustment import Bundle, Freedom, adjust
from motionscape.poses.bundle.lens_model import Optics
from motionscape.poses.bundle.state import CENTRE, DIRECTION, INVERSE, ROTATION, USUAL, cameras_at_origin, rotations
from motionscape.poses.tracking.tracks import Tracks

SEED_TRACKS = 160
NOISE_PX = 0.25  # generous, since the lens is still a guess
HEADINGS = np.array([(0, 0, 1.0), (0, 0, -1), (1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0)])


def best_turn(earlier: Array, later: Array) -> Array:
    """The rotation that best takes the rays `later` to the rays `earlier`, with stray pairs discounted."""
    weights = np.ones(len(earlier))
    for _ in range(4):
        u, _, vt = np.linalg.svd((earlier * weights[:, None]).T @ later)
        turn = u * (1, 1, np.linalg.det(u @ vt)) @ vt
        miss = np.square(later @ turn.T - earlier).sum(axis=1)
        weights = 1 / (miss + np.partition(miss, len(miss) // 2)[len(miss) // 2] + 1e-12)
    return turn


def seed(tracks: Tracks, lenses: Sequence[Optics], freedom: Freedom) -> Bundle:
    """At a scale where the scene is about 1 away.

    A flat or distant scene has false minima, in which a turn stands in for a move. So flight along each axis is tried.
    """
    tracks = tracks.take(tracks.count >= min(3, np.median(tracks.count)))
    tracks = tracks.take(slice(None, None, max(1, len(tracks) // SEED_TRACKS)))
    lens_held, lens_free = replace(freedom, time_s=None, optics={}), replace(freedom, time_s=None)
    turning = [turned_through(tracks, optics) for optics in lenses]
    if len(lenses) > 1:
        probes = [adjust(_flying(start, HEADINGS[0], lens_held), lens_free, 4, 0.02) for start in turning]
        best = min(probes, key=lens_free.cost).optics
        # Only a turn tells lenses apart, and it does so clearly.
        clear = min(map(lens_free.cost, probes)) < 0.8 * lens_held.cost(_flying(turning[0], HEADINGS[0], lens_held))
        turning = [turning[0], turned_through(tracks, best)] if clear else turning[:1]
    starts = [_distinct([_flying(start, heading, lens_held) for heading in HEADINGS]) for start in turning]
    finalists = [_polished(start, freedom, NOISE_PX) for some in starts for start in some]
    # Priors weigh in with the noise. At the generous one they could outvote slight but clear parallax.
    noise = min(NOISE_PX, *(start.fitted(0).measured_noise() for start in finalists))
    finalists = [_polished(start, freedom, noise) for start in finalists]
    return min(finalists, key=lambda fit: freedom.cost(fit) * oddness(fit))


def _distinct(starts: list[Bundle]) -> list[Bundle]:
    """The best few that fly in clearly different directions."""
    kept: list[Bundle] = []
    for start in sorted(starts, key=lambda bundle: bundle.cost):
        ways = np.array([each.cameras[-1, CENTRE] - each.cameras[0, CENTRE] for each in (start, *kept)])
        ways /= np.linalg.norm(ways, axis=1, keepdims=True) + 1e-30
        if len(kept) < 3 and (ways[1:] @ ways[0] < 0.95).all():
            kept.append(start)
    return kept


def oddness(bundle: Bundle) -> float:
    """A factor near 1 that tells a scene from its inside-out twin: the ground is nearer than the sky."""
    rank, row = np.argsort(np.argsort(bundle.points[:, INVERSE])), bundle.points[:, DIRECTION][:, 1]
    return 1 - 0.04 * float(np.mean((rank - rank.mean()) * (row - row.mean())) / (rank.std() * row.std() + 1e-12))


def turned_through(tracks: Tracks, optics: Optics) -> Bundle:
    """Cameras that only turn, with the error that this leaves as their noise."""
    cameras = cameras_at_origin(tracks.frames)
    for frame in range(1, tracks.frames):
        shared = tracks.take((tracks.first < frame) & (tracks.end > frame))
        turn = best_turn(optics.rays(shared.xy(frame - 1)), optics.rays(shared.xy(frame))) if len(shared) else np.eye(3)
        cameras[frame, ROTATION] = (rotations(cameras[frame - 1]) @ turn).ravel()
    bundle = Bundle.sighted(tracks, cameras, optics, 1.0, 1.0)
    return replace(bundle, noise=float(np.percentile(np.linalg.norm(bundle.errors()[0], axis=1), 75)) + NOISE_PX)


def _flying(turning: Bundle, heading: Array, freedom: Freedom) -> Bundle:
    """Adjusted from flight along `heading`, at a speed that could cause the error which turning leaves."""
    cameras, tracks = turning.cameras.copy(), turning.tracks
    step = min(5 * turning.noise / turning.optics.focal, 0.5) / np.mean(tracks.count)
    cameras[1:, CENTRE] = np.cumsum(rotations(cameras[1:]) @ heading * step, axis=0)
    start = adjust(replace(turning, cameras=cameras), Freedom(moves=False, points=False), 2)
    start = adjust(replace(start, noise=max(turning.noise / 6, 2 * NOISE_PX)), freedom, 4, 0.03)
    return _rescaled(adjust(replace(start, noise=2 * NOISE_PX), freedom, 3, 0.03))


def _polished(start: Bundle, freedom: Freedom, noise: float) -> Bundle:
    return _rescaled(adjust(replace(start, noise=noise), freedom, 8, 0.005))


def _rescaled(bundle: Bundle) -> Bundle:
    depth = float(np.median(bundle.scene_depth()))
    cameras, points = bundle.cameras.copy(), bundle.points.copy()
    cameras[:, CENTRE] /= depth
    points[:, INVERSE], points[:, USUAL] = points[:, INVERSE] * depth, 1.0
    return replace(bundle, cameras=cameras, points=points)
