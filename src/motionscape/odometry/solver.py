"""The `tracks` back end: from tracks to a camera for every frame."""

import os
from dataclasses import replace

import numpy as np
from scipy.spatial.transform import Rotation, Slerp

from motionscape.arrays import Array
from motionscape.cameras import Lens
from motionscape.odometry.bundle import adjust
from motionscape.odometry.calibration import FOCAL_SLACK, Fit, calibrate
from motionscape.odometry.footage import Footage, through_optics
from motionscape.odometry.optics import READOUT
from motionscape.odometry.solution import Estimate
from motionscape.odometry.state import (
    CENTRE,
    ROTATION,
    SHIFT,
    ZOOM,
    rotations,
)
from motionscape.odometry.tracks import Tracks
from motionscape.timeline import runs

E = lambda k, d: float(os.environ.get(k, d))
FEWEST_LINKS = 12  # with fewer tracks from one frame to the next, the shot is solved in separate pieces
FEWEST_FRAMES = 5
LONGEST_TRACK = 30  # keyframes; this sets the width of the band
KEYFRAME_SHIFT = 0.08  # of the picture's long side
KEYFRAME_S = 0.5
KEYFRAME_TURNOVER = 0.3  # share of the tracks


def solve(footage: Footage, lens: Lens | None) -> list[Estimate]:
    estimates = []
    for run in runs(footage.tracks.links() >= FEWEST_LINKS):
        # The frame that the run comes from belongs to it too, and never to the run before.
        first, end = run.start_frame - 1, run.end_frame
        repeated = footage.repeated[first:end] & (np.arange(first, end) > first)
        distinct = first + np.flatnonzero(~repeated)
        if len(distinct) >= FEWEST_FRAMES:
            tracks = footage.tracks.during(first, end)
            tracks = tracks.at(distinct - first) if repeated.any() else tracks
            estimate = solve_piece(tracks, footage.step_px[distinct], footage.time_s[distinct], lens)
            rows = np.cumsum(~repeated) - 1
            poses, intrinsics = estimate.cam_to_world[rows], estimate.intrinsics[rows]
            estimates.append(replace(estimate, first=first, cam_to_world=poses, intrinsics=intrinsics))
    return estimates


def solve_piece(tracks: Tracks, step_px: Array, time_s: Array, lens: Lens | None) -> Estimate:
    tracks, optics = through_optics(tracks, lens) if lens else (tracks, None)
    keyframes = choose_keyframes(tracks, step_px, time_s)
    key_tracks, owners = tracks.at(keyframes).split(LONGEST_TRACK)
    fit = calibrate(key_tracks, time_s[keyframes], optics)
    cameras = every_frame(fit, tracks.take(owners), keyframes, time_s)

    cam_to_world = np.tile(np.eye(4), (len(cameras), 1, 1))
    cam_to_world[:, :3, :3], cam_to_world[:, :3, 3] = rotations(cameras), cameras[:, CENTRE]
    lens = lens or fit.bundle.optics.lens()
    intrinsics = np.column_stack(
        [lens.intrinsics[:2] * cameras[:, ZOOM, None], lens.intrinsics[2:] + cameras[:, SHIFT]]
    )
    readout = float(fit.bundle.optics.values[READOUT])
    return Estimate(
        0, cam_to_world, intrinsics, lens.camera_model, lens.distortion, fit.focal_slack() < FOCAL_SLACK, readout
    )


def choose_keyframes(tracks: Tracks, step_px: Array, time_s: Array) -> Array:
    """A new one whenever the picture has moved, time has passed or tracks have ended."""
    ended = np.bincount(tracks.end, minlength=tracks.frames + 1)[:-1]
    by_time = np.diff(time_s, prepend=time_s[0]) / min(KEYFRAME_S, (time_s[-1] - time_s[0]) / 12)
    by_shift = step_px / (E("KS", KEYFRAME_SHIFT) * max(tracks.size))
    urgency = np.maximum.reduce([by_shift, by_time, ended / (E("KT", KEYFRAME_TURNOVER) * tracks.links() + 1)])
    keyframes, due = [0], 0.0
    for frame in range(1, tracks.frames - 1):
        due += urgency[frame]
        if due + urgency[frame + 1] / 2 >= 1:
            keyframes.append(frame)
            due = 0.0
    return np.array([*keyframes, tracks.frames - 1])


def every_frame(fit: Fit, tracks: Tracks, keyframes: Array, time_s: Array) -> Array:
    """Each frame's camera, measured against the keyframes' points. `tracks` are those of the points, in all frames."""
    keys = fit.bundle
    cameras = np.column_stack([np.interp(time_s, time_s[keyframes], column) for column in keys.cameras.T])
    turns = Slerp(time_s[keyframes], Rotation.from_matrix(rotations(keys.cameras)))(time_s)
    cameras[:, ROTATION] = turns.as_matrix().reshape(-1, 9)
    # The points stay anchored in a fixed copy of the keyframes, placed before the frames.
    fixed = len(keyframes)
    tracks = tracks.clipped(keyframes[keys.tracks.first], keyframes[keys.tracks.end - 1] + 1)
    frames = replace(
        keys, tracks=replace(tracks, first=tracks.first + fixed), cameras=np.vstack([keys.cameras, cameras])
    )
    frames = frames.take(keys.misfit < 12)
    depth = np.interp(time_s, time_s[keyframes], keys.scene_depth())
    freedom = replace(fit.freedom, fixed=fixed, optics={}, points=False, time_s=time_s, scene_depth=depth)
    return adjust(frames, freedom, 6, 0.003).cameras[fixed:]
