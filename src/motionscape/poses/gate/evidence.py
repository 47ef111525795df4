"""Tests any back end's cameras against the tracks that it never saw."""

import numpy as np

from motionscape.cameras import Lens, Trajectory
from motionscape.core.arrays import Array
from motionscape.poses.bundle.adjustment import Bundle
from motionscape.poses.bundle.lens_model import READOUT
from motionscape.poses.bundle.state import (
    CENTRE,
    DIRECTION,
    INVERSE,
    ROTATION,
    SHIFT,
    ZOOM,
    path_lengths,
    rotations,
)
from motionscape.poses.gate.scale_consistency import measure_scale
from motionscape.poses.gate.scene_depth import scene_depth
from motionscape.poses.gate.wide_baseline import compare_views
from motionscape.poses.solution import JUDGED_SIZE, Estimate, Evidence, Piece
from motionscape.poses.tracking.tracked_shot import Footage, through_optics
from motionscape.poses.tracking.tracks import WHITEN, XY, Tracks, quantile_by, strengths

LONGEST_S = 4.0  # a point must hold for this long; over longer, tracking drifts
LONGEST_VIEW_S = 30.0  # bounds the search for the tracks that a frame sees
FITS_PX = 2.0
NOISE_PX = 0.3
STILL_PX, FEWEST_CENTRAL = 1.0, 8


def examine(footage: Footage, estimate: Estimate) -> Piece:
    frames = len(estimate.cam_to_world)
    time_s = footage.time_s[estimate.first : estimate.first + frames]
    views = _held_out(footage, estimate, frames_in(LONGEST_VIEW_S, time_s))
    bundle = _triangulated(views, frames_in(LONGEST_S, time_s))
    to_judged = JUDGED_SIZE / max(bundle.tracks.size)
    track, frame, row = bundle.tracks.flat()
    _, weighed, inverse_depth = bundle.errors()
    # Only the direction of a sample's weight is kept: an error along an edge is forgiven, and no other.
    strength = strengths(bundle.tracks.samples[row, WHITEN])[0]
    found = strength > 0
    error = weighed / np.maximum(strength, 1e-9)[:, None] * to_judged
    size = np.linalg.norm(error, axis=1)
    # Short tracks fit any cameras, and they are the ones on water and leaves.
    say = strength * np.minimum(bundle.tracks.count[track], 0.25 * frames_in(LONGEST_S, time_s))
    linked = found & (frame > bundle.tracks.first[track]) & np.roll(found, 1)
    # A vague sample jumps by itself, as blur sets in.
    clarity = np.minimum(2 * np.minimum(strength, np.roll(strength, 1)), 1)
    jump = np.linalg.norm(error - np.roll(error, 1, axis=0), axis=1) * clarity
    track_error = np.sqrt(np.bincount(track, size**2, len(bundle.points)) / bundle.tracks.count)

    sound = (track_error < FITS_PX)[track] & found
    depth = scene_depth(bundle, sound, inverse_depth)
    error_px = quantile_by(frame, size, frames, weights=say)
    scale_links, scale_change = measure_scale(bundle, depth, error_px / to_judged)
    evidence = Evidence(
        support=_support(bundle.tracks, linked & (size < FITS_PX)),
        error_px=error_px,
        jump_px=quantile_by(frame[linked], jump[linked], frames, weights=say[linked]),
        scale_links=scale_links,
        scale_change=scale_change,
        **compare_views(views, time_s),
    )
    trajectory = Trajectory(
        estimate.cam_to_world, depth, time_s, estimate.intrinsics, estimate.camera_model, estimate.distortion
    )
    points, point_rows = _placed_points(bundle.take(track_error < FITS_PX / 2))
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
    middle_seen = np.bincount(frame[fits & central], minlength=tracks.frames) >= FEWEST_CENTRAL
    return np.bincount(frame[fits & (moves[track] | middle_seen[frame])], minlength=tracks.frames)


def _held_out(footage: Footage, estimate: Estimate, longest: int) -> Bundle:
    """The estimate's cameras with the held-out tracks, whose points are not yet placed."""
    intrinsics, poses = estimate.intrinsics, estimate.cam_to_world
    tracks = footage.held_out.during(estimate.first, estimate.first + len(poses))
    tracks, optics = through_optics(tracks, Lens(intrinsics[0], estimate.camera_model, estimate.distortion), intrinsics)
    cameras = np.empty((len(poses), 15))
    cameras[:, ROTATION], cameras[:, CENTRE] = poses[:, :3, :3].reshape(-1, 9), poses[:, :3, 3]
    cameras[:, ZOOM], cameras[:, SHIFT] = intrinsics[:, 0] / intrinsics[0, 0], intrinsics[:, 2:] - intrinsics[0, 2:]
    return Bundle.sighted(
        tracks.split(longest)[0], cameras, optics.with_values([READOUT], estimate.readout), NOISE_PX, 1.0
    )


def _triangulated(views: Bundle, longest: int) -> Bundle:
    tracks, cameras = views.tracks.split(longest)[0], views.cameras
    tracks = tracks.take(tracks.count >= 3)
    # The scale is the back end's own, so each point starts far away compared with the path from which it is seen.
    path = path_lengths(cameras)
    flown = np.maximum(path[tracks.end - 1] - path[tracks.first], 1e-3 * path[-1] / len(path) or 1.0)
    bundle = Bundle.sighted(tracks, cameras, views.optics, NOISE_PX, 0.1 / flown)
    bundle.points[:, INVERSE] /= 10
    return bundle.fitted(12)


def _placed_points(bundle: Bundle) -> tuple[Array, Array]:
    """The points that were seen from places at least half a degree apart, and a frame that sees each."""
    first, last = bundle.cameras[bundle.anchors], bundle.cameras[bundle.tracks.end - 1]
    towards = np.einsum("nij,nj->ni", rotations(first), bundle.points[:, DIRECTION])
    inverse = bundle.points[:, INVERSE]
    placed = np.linalg.norm(np.cross(towards, last[:, CENTRE] - first[:, CENTRE]), axis=1) * inverse > np.radians(0.5)
    points = first[placed, CENTRE] + towards[placed] / inverse[placed, None]
    return points, (bundle.tracks.first + bundle.tracks.count // 2)[placed]
