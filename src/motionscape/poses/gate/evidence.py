"""Cross-validates any back end's cameras on the held-out tracks."""

from dataclasses import replace

import numpy as np

from motionscape.cameras import Lens, Trajectory
from motionscape.core.arrays import Array
from motionscape.poses.bundle.adjustment import Bundle
from motionscape.poses.bundle.lens_model import READOUT
from motionscape.poses.bundle.state import (
    BEARING,
    CENTRE,
    INVERSE,
    ROTATION,
    SHIFT,
    ZOOM,
    path_lengths,
    rotations,
)
from motionscape.poses.gate.scale_consistency import measure_scale
from motionscape.poses.gate.scale_drift import scale_drift
from motionscape.poses.gate.scene_depth import scene_depth
from motionscape.poses.gate.wide_baseline import compare_views
from motionscape.poses.solution import REFERENCE_SIZE_PX, Estimate, Evidence, Piece
from motionscape.poses.solver.keyframes import choose_keyframes, longest_track
from motionscape.poses.tracking.tracked_shot import TrackedShot, to_solver_lens
from motionscape.poses.tracking.tracks import SQRT_INFO, XY, Tracks, principal_weights, quantile_by

LONGEST_S = 4.0  # a point must hold for this long; over longer, tracking drifts
LONGEST_VIEW_S = 30.0  # bounds the search for the tracks that a frame sees
INLIER_PX = 2.0
NOISE_PX = 0.3
MIN_TRIANGULATION_DEG = 0.5
STILL_PX, MIN_CENTRAL = 1.0, 8


def cross_validate(shot: TrackedShot, estimate: Estimate) -> Piece:
    frames = len(estimate.cam_to_world)
    time_s = shot.time_s[estimate.first : estimate.first + frames]
    views = _held_out(shot, estimate, frames_in(LONGEST_VIEW_S, time_s))
    bundle = _triangulated(views, frames_in(LONGEST_S, time_s))
    to_reference = REFERENCE_SIZE_PX / max(bundle.tracks.size)
    track, frame, row = bundle.tracks.flat()
    _, weighted, inverse_depth = bundle.errors()
    # Only the direction of a sample's weight is kept: an error along an edge is forgiven, and no other.
    strength = principal_weights(bundle.tracks.samples[row, SQRT_INFO])[0]
    found = strength > 0
    error = weighted / np.maximum(strength, 1e-9)[:, None] * to_reference
    size = np.linalg.norm(error, axis=1)
    # Short tracks fit any cameras, and they are the ones on water and leaves.
    weight = strength * np.minimum(bundle.tracks.count[track], 0.25 * frames_in(LONGEST_S, time_s))
    linked = found & (frame > bundle.tracks.first[track]) & np.roll(found, 1)
    # An uncertain sample jumps by itself, as blur sets in.
    clarity = np.minimum(2 * np.minimum(strength, np.roll(strength, 1)), 1)
    jump = np.linalg.norm(error - np.roll(error, 1, axis=0), axis=1) * clarity
    track_error = np.sqrt(np.bincount(track, size**2, len(bundle.points)) / bundle.tracks.count)

    inlier = (track_error < INLIER_PX)[track] & found
    depth = scene_depth(bundle, inlier, inverse_depth)
    error_px = quantile_by(frame, size, frames, weights=weight)
    scale_links, scale_change = measure_scale(bundle, depth, error_px / to_reference)
    evidence = Evidence(
        support=_support(bundle.tracks, linked & (size < INLIER_PX)),
        error_px=error_px,
        jump_px=quantile_by(frame[linked], jump[linked], frames, weights=weight[linked]),
        scale_links=scale_links,
        scale_change=scale_change,
        scale_drift=_scale_drift(views, shot.step_px[estimate.first :][:frames], time_s, depth, estimate.may_zoom),
        **compare_views(views, time_s),
    )
    trajectory = Trajectory(
        estimate.cam_to_world, depth, time_s, estimate.intrinsics, estimate.camera_model, estimate.distortion
    )
    points, point_rows = _placed_points(bundle.take(track_error < INLIER_PX / 2))
    readout_s = estimate.readout * float(np.median(np.diff(time_s))) if frames > 1 else 0.0
    return Piece(
        estimate.first, trajectory, evidence, points, point_rows, estimate.focal_determined, readout_s, estimate.fault
    )


def frames_in(seconds: float, time_s: Array) -> int:
    return max(round(seconds * (len(time_s) - 1) / max(time_s[-1] - time_s[0], 1e-6)), 4)


def _support(tracks: Tracks, fits: Array) -> Array:
    """How many samples fit in each frame. Over blank water or fog, points that stand still may all be on a logo."""
    track, frame, row = tracks.flat()
    xy = tracks.samples[row, XY]
    moves = np.bincount(track, np.abs(xy - tracks.xy(tracks.first)[track]).max(axis=1) > STILL_PX, len(tracks)) > 0
    central = (np.abs(xy / tracks.size - 0.5) < 0.3).all(axis=1)
    middle_seen = np.bincount(frame[fits & central], minlength=tracks.frames) >= MIN_CENTRAL
    return np.bincount(frame[fits & (moves[track] | middle_seen[frame])], minlength=tracks.frames)


def _held_out(shot: TrackedShot, estimate: Estimate, longest: int) -> Bundle:
    """The estimate's cameras with the held-out tracks, whose points are not yet triangulated."""
    intrinsics, poses = estimate.intrinsics, estimate.cam_to_world
    tracks = shot.held_out.during(estimate.first, estimate.first + len(poses))
    tracks, lens_model = to_solver_lens(
        tracks, Lens(intrinsics[0], estimate.camera_model, estimate.distortion), intrinsics
    )
    cameras = np.empty((len(poses), 15))
    cameras[:, ROTATION], cameras[:, CENTRE] = poses[:, :3, :3].reshape(-1, 9), poses[:, :3, 3]
    cameras[:, ZOOM], cameras[:, SHIFT] = intrinsics[:, 0] / intrinsics[0, 0], intrinsics[:, 2:] - intrinsics[0, 2:]
    return Bundle.from_first_rays(
        tracks.split(longest)[0], cameras, lens_model.with_values([READOUT], estimate.readout), NOISE_PX, 1.0
    )


def _triangulated(views: Bundle, longest: int, fewest: int = 3) -> Bundle:
    tracks, cameras = views.tracks.split(longest)[0], views.cameras
    tracks = tracks.take(tracks.count >= fewest)
    # The scale is the back end's own, so each point starts far away compared with the path from which it is seen.
    path = path_lengths(cameras)
    flown = np.maximum(path[tracks.end - 1] - path[tracks.first], 1e-3 * path[-1] / len(path) or 1.0)
    bundle = Bundle.from_first_rays(tracks, cameras, views.lens_model, NOISE_PX, 0.1 / flown)
    bundle.points[:, INVERSE] /= 10
    return bundle.triangulated(12)


def _scale_drift(views: Bundle, step_px: Array, time_s: Array, depth: Array, may_zoom: bool) -> Array:
    if len(time_s) < 3 or np.ptp(time_s) <= 0:
        return np.zeros((len(time_s), 1))
    keyframes = choose_keyframes(views.tracks, step_px, time_s)
    keys = replace(views, tracks=views.tracks.at(keyframes), cameras=views.cameras[keyframes])
    keys = _triangulated(keys, longest_track(time_s[keyframes]), fewest=2)
    return scale_drift(keys, time_s[keyframes], depth[keyframes], time_s, may_zoom)


def _placed_points(bundle: Bundle) -> tuple[Array, Array]:
    """The points with a wide enough triangulation angle, and a frame that sees each."""
    first, last = bundle.cameras[bundle.anchors], bundle.cameras[bundle.tracks.end - 1]
    towards = np.einsum("nij,nj->ni", rotations(first), bundle.points[:, BEARING])
    inverse = bundle.points[:, INVERSE]
    placed = np.linalg.norm(np.cross(towards, last[:, CENTRE] - first[:, CENTRE]), axis=1) * inverse > np.radians(
        MIN_TRIANGULATION_DEG
    )
    points = first[placed, CENTRE] + towards[placed] / inverse[placed, None]
    return points, (bundle.tracks.first + bundle.tracks.count // 2)[placed]
