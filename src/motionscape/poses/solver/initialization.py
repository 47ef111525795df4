"""Initialises a few keyframes by bundle adjustment from several starts."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from motionscape.core.arrays import Array
from motionscape.poses.bundle.adjustment import Bundle, BundleOptions, adjust
from motionscape.poses.bundle.lens_model import LensModel
from motionscape.poses.bundle.state import (
    BEARING,
    CENTRE,
    INVERSE,
    PRIOR_INVERSE,
    ROTATION,
    cameras_at_origin,
    rotations,
)
from motionscape.poses.tracking.tracks import Tracks

INITIAL_TRACKS = 160
NOISE_PX = 0.25  # generous, since the lens is still a guess
GROUND_PRIOR = 0.04  # share of the cost, if nearness and image row correlate perfectly
SAME_HEADING_COS = 0.95
HEADINGS = np.array([(0, 0, 1.0), (0, 0, -1), (1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0)])


def fit_rotation(earlier: Array, later: Array) -> Array:
    """The rotation that best takes the rays `later` to the rays `earlier`, by reweighted Kabsch alignment."""
    weights = np.ones(len(earlier))
    for _ in range(4):
        u, _, vt = np.linalg.svd((earlier * weights[:, None]).T @ later)
        turn = u * (1, 1, np.linalg.det(u @ vt)) @ vt
        residual = np.square(later @ turn.T - earlier).sum(axis=1)
        weights = 1 / (residual + np.partition(residual, len(residual) // 2)[len(residual) // 2] + 1e-12)
    return turn


def initialize(tracks: Tracks, lenses: Sequence[LensModel], options: BundleOptions) -> Bundle:
    """At a scale where the scene is about 1 away.

    A flat or distant scene has local minima, in which a turn stands in for a move. So flight along each axis is tried.
    """
    tracks = tracks.take(tracks.count >= min(3, np.median(tracks.count)))
    tracks = tracks.take(slice(None, None, max(1, len(tracks) // INITIAL_TRACKS)))
    lens_held, lens_free = replace(options, time_s=None, lens_model={}), replace(options, time_s=None)
    turning = [rotation_only_bundle(tracks, lens_model) for lens_model in lenses]
    if len(lenses) > 1:
        probes = [adjust(_from_heading(start, HEADINGS[0], lens_held), lens_free, 4, 0.02) for start in turning]
        best = min(probes, key=lens_free.cost).lens_model
        # Only a turn tells lenses apart, and it does so clearly.
        clear = min(map(lens_free.cost, probes)) < 0.8 * lens_held.cost(
            _from_heading(turning[0], HEADINGS[0], lens_held)
        )
        turning = [turning[0], rotation_only_bundle(tracks, best)] if clear else turning[:1]
    starts = [_distinct([_from_heading(start, heading, lens_held) for heading in HEADINGS]) for start in turning]
    finalists = [_refined(start, options, NOISE_PX) for some in starts for start in some]
    # Priors weigh in with the noise. At the generous one they could outvote slight but clear parallax.
    noise = min(NOISE_PX, *(start.triangulated(0).measured_noise() for start in finalists))
    finalists = [_refined(start, options, noise) for start in finalists]
    return min(finalists, key=lambda fit: options.cost(fit) * ground_prior_factor(fit))


def _distinct(starts: list[Bundle]) -> list[Bundle]:
    """The best few that fly in clearly different directions."""
    kept: list[Bundle] = []
    for start in sorted(starts, key=lambda bundle: bundle.cost):
        ways = np.array([each.cameras[-1, CENTRE] - each.cameras[0, CENTRE] for each in (start, *kept)])
        ways /= np.linalg.norm(ways, axis=1, keepdims=True) + 1e-30
        if len(kept) < 3 and (ways[1:] @ ways[0] < SAME_HEADING_COS).all():
            kept.append(start)
    return kept


def ground_prior_factor(bundle: Bundle) -> float:
    """A factor near 1 that breaks the depth-reversal tie: the ground is nearer than the sky."""
    rank, row = np.argsort(np.argsort(bundle.points[:, INVERSE])), bundle.points[:, BEARING][:, 1]
    return 1 - GROUND_PRIOR * float(
        np.mean((rank - rank.mean()) * (row - row.mean())) / (rank.std() * row.std() + 1e-12)
    )


def rotation_only_bundle(tracks: Tracks, lens_model: LensModel) -> Bundle:
    """Cameras that only turn, with the error that this leaves as their noise."""
    cameras = cameras_at_origin(tracks.frames)
    for frame in range(1, tracks.frames):
        shared = tracks.take((tracks.first < frame) & (tracks.end > frame))
        turn = (
            fit_rotation(lens_model.rays(shared.xy(frame - 1)), lens_model.rays(shared.xy(frame)))
            if len(shared)
            else np.eye(3)
        )
        cameras[frame, ROTATION] = (rotations(cameras[frame - 1]) @ turn).ravel()
    bundle = Bundle.from_first_rays(tracks, cameras, lens_model, 1.0, 1.0)
    return replace(bundle, noise=float(np.percentile(np.linalg.norm(bundle.errors()[0], axis=1), 75)) + NOISE_PX)


def _from_heading(turning: Bundle, heading: Array, options: BundleOptions) -> Bundle:
    """Adjusted from flight along `heading`, at a speed that could cause the error which turning leaves."""
    cameras, tracks = turning.cameras.copy(), turning.tracks
    step = min(5 * turning.noise / turning.lens_model.focal, 0.5) / np.mean(tracks.count)
    cameras[1:, CENTRE] = np.cumsum(rotations(cameras[1:]) @ heading * step, axis=0)
    start = adjust(replace(turning, cameras=cameras), BundleOptions(moves=False, points=False), 2)
    start = adjust(replace(start, noise=max(turning.noise / 6, 2 * NOISE_PX)), options, 4, 0.03)
    return _rescaled(adjust(replace(start, noise=2 * NOISE_PX), options, 3, 0.03))


def _refined(start: Bundle, options: BundleOptions, noise: float) -> Bundle:
    return _rescaled(adjust(replace(start, noise=noise), options, 8, 0.005))


def _rescaled(bundle: Bundle) -> Bundle:
    depth = float(np.median(bundle.scene_depth()))
    cameras, points = bundle.cameras.copy(), bundle.points.copy()
    cameras[:, CENTRE] /= depth
    points[:, INVERSE], points[:, PRIOR_INVERSE] = points[:, INVERSE] * depth, 1.0
    return replace(bundle, cameras=cameras, points=points)
