"""The `tracks` back end: from tracks to a camera for every frame."""

from dataclasses import replace

import numpy as np
from scipy.interpolate import PchipInterpolator
from scipy.spatial.transform import Rotation, Slerp

from motionscape.cameras import Lens
from motionscape.core.arrays import Array
from motionscape.poses.bundle.adjustment import adjust
from motionscape.poses.bundle.fit import MAX_FOCAL_UNCERTAINTY, Fit
from motionscape.poses.bundle.lens_model import READOUT, LensModel
from motionscape.poses.bundle.priors import view_turn_rates
from motionscape.poses.bundle.state import (
    CENTRE,
    ROTATION,
    SHIFT,
    ZOOM,
    rotations,
)
from motionscape.poses.solution import Estimate
from motionscape.poses.solver.keyframes import choose_keyframes, longest_track
from motionscape.poses.solver.model_selection import solve_keyframes
from motionscape.poses.solver.stretched_lens import unstretched
from motionscape.poses.solver.varying_focal import measure_zoom, rezoomed, unzoomed
from motionscape.poses.solver.zoom import detect_zoom
from motionscape.poses.tracking.tracked_shot import TrackedShot, to_solver_lens
from motionscape.poses.tracking.tracks import Tracks
from motionscape.timeline import Span, runs

MIN_LINKS = 12  # with fewer tracks from one frame to the next, the shot is solved in separate pieces
MIN_FRAMES = 5
MAX_INLIER_CHI2 = 12  # per degree of freedom of a track
ZOOMS = "the lens zooms"


def solve(shot: TrackedShot, lens: Lens | None) -> list[Estimate]:
    # The frame that a run of linked frames comes from belongs to it too, and never to the run before.
    linked = runs(shot.tracks.links() >= MIN_LINKS)
    return [each for run in linked for each in _solve_span(shot, Span(run.start_frame - 1, run.end_frame), lens)]


def _solve_span(shot: TrackedShot, span: Span, lens: Lens | None, retries: int = 2) -> list[Estimate]:
    repeated = shot.repeated[span.rows] & (np.arange(len(span)) > 0)
    distinct = np.flatnonzero(~repeated)
    tracks = shot.tracks.during(span.start_frame, span.end_frame)
    tracks = tracks.at(distinct) if repeated.any() else tracks
    if len(distinct) < MIN_FRAMES:
        return []
    step_px, time_s = shot.step_px[span.rows][distinct], shot.time_s[span.rows][distinct]
    keyframes = choose_keyframes(tracks, step_px, time_s)
    tracks, lens_model = to_solver_lens(tracks, lens) if lens else (tracks, None)
    key_tracks, owners = tracks.at(keyframes).split(longest_track(time_s[keyframes]))
    if len(key_tracks) < MIN_LINKS:
        return []
    fit, rows = solve_keyframes(key_tracks, time_s[keyframes], lens_model), np.cumsum(~repeated) - 1
    zooms, magnification = np.interp(rows, keyframes, detect_zoom(fit, time_s[keyframes])) > 0, np.ones(len(time_s))
    if zooms.any() and not lens and (measured := measure_zoom(fit)):
        fit, magnification = measured[0], np.exp(PchipInterpolator(time_s[keyframes], np.log(measured[1]))(time_s))
        tracks, zooms = unzoomed(tracks, magnification), np.zeros(len(rows), bool)
    stretched = fit.bundle.lens_model.stretched
    cameras, lens_model = localize_frames(fit, tracks.take(owners), keyframes, time_s), fit.bundle.lens_model
    if stretched:
        cameras, lens_model = unstretched(fit, cameras, time_s)
    determined = not stretched and not zooms.any() and fit.focal_uncertainty() < MAX_FOCAL_UNCERTAINTY
    estimate = _estimate(
        span.start_frame, rezoomed(cameras, magnification, lens_model)[rows], lens_model, lens, determined
    )
    if not zooms.any():
        return [replace(estimate, may_zoom=fit.options.zooms)]
    # A zoom has bent the path around it, and leaves a lens that nobody knows.
    zooms |= retries == 0
    estimates = [replace(estimate.take(run), fault=ZOOMS) for run in runs(zooms)]
    for run in runs(~zooms):
        steadier = _solve_span(shot, run.shifted(span.start_frame), None, retries - 1)
        estimates += [replace(each, may_zoom=True) for each in steadier]
    return sorted(estimates, key=lambda estimate: estimate.first)


def _estimate(first: int, cameras: Array, lens_model: LensModel, known: Lens | None, determined: bool) -> Estimate:
    cam_to_world = np.tile(np.eye(4), (len(cameras), 1, 1))
    cam_to_world[:, :3, :3], cam_to_world[:, :3, 3] = rotations(cameras), cameras[:, CENTRE]
    lens, readout = known or lens_model.lens(), float(lens_model.values[READOUT])
    intrinsics = np.hstack([lens.intrinsics[:2] * cameras[:, ZOOM, None], lens.intrinsics[2:] + cameras[:, SHIFT]])
    return Estimate(first, cam_to_world, intrinsics, lens.camera_model, lens.distortion, determined, readout)


def localize_frames(fit: Fit, tracks: Tracks, keyframes: Array, time_s: Array) -> Array:
    """Each frame's camera, by motion-only bundle adjustment. `tracks` are those of the points, in all frames."""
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
    frames = frames.take(keys.reduced_chi2 < MAX_INLIER_CHI2)
    depth = np.interp(time_s, time_s[keyframes], keys.scene_depth())
    options = replace(
        fit.options, fixed=fixed, lens_model={}, zooms=False, points=False, time_s=time_s, scene_depth=depth
    )
    return adjust(frames, replace(options, turn_rate=view_turn_rates(cameras, time_s)), 6, 0.003).cameras[fixed:]
