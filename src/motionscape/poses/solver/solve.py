"""The `tracks` back end: from tracks to a camera for every frame."""

from dataclasses import replace

import numpy as np
from scipy.spatial.transform import Rotation, Slerp

from motionscape.cameras import Lens
from motionscape.core.arrays import Array
from motionscape.poses.bundle.adjustment import adjust
from motionscape.poses.bundle.fit import FOCAL_SLACK, Fit
from motionscape.poses.bundle.lens_model import READOUT, STRETCH, Optics
from motionscape.poses.bundle.priors import measure_swing
from motionscape.poses.bundle.state import (
    CENTRE,
    ROTATION,
    SHIFT,
    rotations,
)
from motionscape.poses.solution import Estimate
from motionscape.poses.solver.model_selection import calibrate
from motionscape.poses.solver.stretched_lens import unstretched
from motionscape.poses.solver.zoom import zooming
from motionscape.poses.tracking.tracked_shot import Footage, through_optics
from motionscape.poses.tracking.tracks import Tracks
from motionscape.timeline import Span, runs

FEWEST_LINKS = 12  # with fewer tracks from one frame to the next, the shot is solved in separate pieces
FEWEST_FRAMES = 5
LONGEST_TRACK = 30  # keyframes; this sets the width of the band
KEYFRAME_SHIFT = 0.08  # of the picture's long side
KEYFRAME_S = 0.5
FEWEST_KEYFRAMES = 18
KEYFRAME_TURNOVER = 0.3  # share of the tracks
ZOOMS = "the lens zooms"


def solve(footage: Footage, lens: Lens | None) -> list[Estimate]:
    # The frame that a run of linked frames comes from belongs to it too, and never to the run before.
    linked = runs(footage.tracks.links() >= FEWEST_LINKS)
    return [each for run in linked for each in _solve_span(footage, Span(run.start_frame - 1, run.end_frame), lens)]


def _solve_span(footage: Footage, span: Span, lens: Lens | None, retries: int = 2) -> list[Estimate]:
    repeated = footage.repeated[span.rows] & (np.arange(len(span)) > 0)
    distinct = np.flatnonzero(~repeated)
    tracks = footage.tracks.during(span.start_frame, span.end_frame)
    tracks = tracks.at(distinct) if repeated.any() else tracks
    if len(distinct) < FEWEST_FRAMES:
        return []
    step_px, time_s = footage.step_px[span.rows][distinct], footage.time_s[span.rows][distinct]
    keyframes = choose_keyframes(tracks, step_px, time_s)
    tracks, optics = through_optics(tracks, lens) if lens else (tracks, None)
    key_tracks, owners = tracks.at(keyframes).split(LONGEST_TRACK)
    if len(key_tracks) < FEWEST_LINKS:
        return []
    fit, rows = calibrate(key_tracks, time_s[keyframes], optics), np.cumsum(~repeated) - 1
    zooms = np.interp(rows, keyframes, zooming(fit, time_s[keyframes])) > 0
    stretched = bool(fit.bundle.optics.values[STRETCH])
    plain = unstretched(fit, time_s[keyframes]) if stretched else fit
    # Frames are measured with the stretch for as long as the keyframes keep their true poses.
    measured = fit if plain.bundle.cameras is fit.bundle.cameras else plain
    cameras = every_frame(measured, tracks.take(owners), keyframes, time_s)[rows]
    determined = not stretched and not zooms.any() and fit.focal_slack() < FOCAL_SLACK
    estimate = _estimate(span.start_frame, cameras, plain.bundle.optics, lens, determined)
    if not zooms.any():
        return [estimate]
    # A zoom has bent the path around it, and leaves a lens that nobody knows.
    zooms |= retries == 0
    estimates = [replace(estimate.take(run), fault=ZOOMS) for run in runs(zooms)]
    for run in runs(~zooms):
        estimates += _solve_span(footage, run.shifted(span.start_frame), None, retries - 1)
    return sorted(estimates, key=lambda estimate: estimate.first)


def _estimate(first: int, cameras: Array, optics: Optics, known: Lens | None, determined: bool) -> Estimate:
    cam_to_world = np.tile(np.eye(4), (len(cameras), 1, 1))
    cam_to_world[:, :3, :3], cam_to_world[:, :3, 3] = rotations(cameras), cameras[:, CENTRE]
    lens, readout = known or optics.lens(), float(optics.values[READOUT])
    intrinsics = lens.intrinsics + np.pad(cameras[:, SHIFT], ((0, 0), (2, 0)))
    return Estimate(first, cam_to_world, intrinsics, lens.camera_model, lens.distortion, determined, readout)


def choose_keyframes(tracks: Tracks, step_px: Array, time_s: Array) -> Array:
    """A new one whenever the picture has moved, time has passed or tracks have ended."""
    ended = np.bincount(tracks.end, minlength=tracks.frames + 1)[:-1]
    by_time = np.diff(time_s, prepend=time_s[0]) / min(KEYFRAME_S, (time_s[-1] - time_s[0]) / FEWEST_KEYFRAMES)
    by_shift = step_px / (KEYFRAME_SHIFT * max(tracks.size))
    urgency = np.maximum.reduce([by_shift, by_time, ended / (KEYFRAME_TURNOVER * tracks.links() + 1)])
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
    return adjust(frames, replace(freedom, swing=measure_swing(cameras, time_s)), 6, 0.003).cameras[fixed:]
