"""What imported poses lack: the frames that they skip, and a lens."""

from dataclasses import replace

import numpy as np
from scipy.ndimage import uniform_filter1d

from motionscape.cameras import Lens
from motionscape.core.arrays import Array
from motionscape.poses.backends.interpolation import blend_poses, interpolate_poses, neighbours
from motionscape.poses.backends.shot_lens import first_lens
from motionscape.poses.bundle.adjustment import Bundle, BundleOptions, adjust
from motionscape.poses.bundle.fit import FOCAL_AND_DISTORTION, OFF_CENTRE
from motionscape.poses.bundle.lens_model import ALPHA, QUARTIC, READOUT, LensModel
from motionscape.poses.bundle.state import CENTRE, ROTATION, SHIFT, ZOOM, cameras_at_origin, path_lengths
from motionscape.poses.solution import Estimate
from motionscape.poses.tracking.tracked_shot import TrackedShot
from motionscape.timeline import TIME_SLACK_S

LONGEST_GAP_S = 4.0
LENS_VIEWS_PER_S, MAX_TRACK_KEYFRAMES = 8, 20


def fit_between(given_s: Array, given: Array, time_s: Array, tracked: Array) -> Array:
    """Poses at `time_s`: the `tracked` path, bent to pass through the given poses. NaN out of their reach.

    Interpolation alone would cut every corner and shake between two given poses.
    """
    inside = (given_s >= time_s[0]) & (given_s <= time_s[-1])
    if inside.sum() < 2:
        return np.full_like(tracked, np.nan)
    given_s, given = given_s[inside], given[inside]
    ours = interpolate_poses(time_s, tracked, given_s)
    steps = (np.linalg.norm(np.diff(poses[:, :3, 3], axis=0), axis=1) for poses in (given, ours))
    theirs_flown, ours_flown = (uniform_filter1d(each, 3) for each in steps)
    scales = np.divide(theirs_flown, ours_flown, out=np.zeros_like(ours_flown), where=ours_flown > 1e-12)
    before, after, share = neighbours(given_s, time_s)

    def continued(start: Array) -> Array:
        onward = np.linalg.inv(ours[start]) @ tracked
        onward[:, :3, 3] *= scales[np.minimum(before, len(scales) - 1), None]
        return given[start] @ onward

    poses = blend_poses(continued(before), continued(after), share)
    # The first and last frames of a shot are seldom among those that a tool kept.
    stride_s = min(np.median(np.diff(given_s)), LONGEST_GAP_S) + TIME_SLACK_S
    beyond = (time_s < given_s[0] - stride_s) | (time_s > given_s[-1] + stride_s)
    poses[beyond | ((given_s[after] - given_s[before] > LONGEST_GAP_S + TIME_SLACK_S) & (share > 0))] = np.nan
    return poses


def fit_lens(shot: TrackedShot, estimate: Estimate, rows: Array) -> Lens:
    """The lens, near the estimate's, through which these of its cameras see the tracks best without moving.

    Flight in a straight line fits any focal length, but each with a path of its own; so a guess would not do.
    """
    rows = rows[np.unique(np.floor(shot.time_s[estimate.first + rows] * LENS_VIEWS_PER_S), return_index=True)[1]]
    lens, poses = first_lens(estimate), estimate.cam_to_world[rows]
    tracks, _ = shot.tracks.at(estimate.first + rows).split(MAX_TRACK_KEYFRAMES)
    tracks = tracks.take(tracks.count >= 2)
    if not len(tracks):
        return lens
    cameras = cameras_at_origin(len(rows))
    cameras[:, ROTATION], cameras[:, CENTRE] = poses[:, :3, :3].reshape(-1, 9), poses[:, :3, 3]
    cameras[:, SHIFT] = estimate.intrinsics[rows, 2:] - lens.intrinsics[2:]
    cameras[:, ZOOM] = estimate.intrinsics[rows, 0] / lens.intrinsics[0]
    # The scale is unknown, so each point starts far away compared with the path from which it is seen.
    path = path_lengths(cameras)
    flown = np.maximum(path[tracks.end - 1] - path[tracks.first], 1e-3 * path[-1] / len(path) or 1.0)
    lens_model = LensModel.nearest(lens, tracks.size).with_values([READOUT], estimate.readout)
    held = () if lens.distortion.size else (ALPHA, QUARTIC)
    spreads = {term: spread for term, spread in (FOCAL_AND_DISTORTION | OFF_CENTRE).items() if term not in held}
    bundle = Bundle.from_first_rays(tracks, cameras, lens_model, 1.0, 0.05 / flown).triangulated(8)
    options = BundleOptions(fixed=len(cameras) - 1, lens_model=spreads, expected=lens_model)
    bundle = adjust(bundle, options, 20)
    return adjust(replace(bundle, noise=bundle.measured_noise()), options, 10).lens_model.lens()
