"""Imported poses as a pose back end."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from motionscape.cameras import Lens
from motionscape.core.arrays import Array
from motionscape.core.files import sha256
from motionscape.core.progress import console
from motionscape.core.versions import VERSIONS
from motionscape.poses.backends.imported.fitting import fit_between, fit_lens
from motionscape.poses.backends.imported.formats import GivenPoses, PoseFileError, read_poses
from motionscape.poses.backends.imported.pose_folder import vipe_lens_files
from motionscape.poses.backends.interface import BackendResult
from motionscape.poses.backends.shot_lens import first_lens, span_of, stretches_of_one_lens
from motionscape.poses.solution import Estimate
from motionscape.poses.solver.solve import solve
from motionscape.poses.tracking.tracked_shot import TrackedShot
from motionscape.records.proxy import Proxy
from motionscape.records.segments import Segment
from motionscape.timeline import runs

NO_FILE = "there is no pose file for the video"
NOT_COVERED = "the pose file has no poses near here"
SAME_FOCAL = 0.1  # two estimates that are each good to 5%


@dataclass
class ImportBackend:
    """For one video. `looked_for` is told to the user if there is no `path`."""

    proxy: Proxy
    path: Path | None
    looked_for: list[str]
    name = "import"

    @cached_property
    def key(self) -> object:
        given = self.given  # so that a fault is reported even where its outcome is stored
        files = [self.path, *vipe_lens_files(self.path)] if self.path else []
        return VERSIONS["imported_poses"], given if isinstance(given, str) else [
            sha256(f) for f in files if f.is_file()
        ]

    @cached_property
    def given(self) -> GivenPoses | str:
        """Or the reason why there are none."""
        if self.path is None:
            console.warning(f"{NO_FILE}. Any of these would do: {', '.join(self.looked_for)}")
            return NO_FILE
        try:
            return read_poses(self.path, self.proxy.timeline, self.proxy.info.size)
        except PoseFileError as fault:
            console.warning(str(fault))
            return fault.reason

    def estimate(self, proxy: Proxy, segment: Segment, shot: TrackedShot, lens: Lens | None) -> BackendResult:
        if isinstance(given := self.given, str):
            return BackendResult([], given)
        if given.intrinsics is not None:
            given = replace(given, intrinsics=proxy.to_clip_pixels(segment.crop).inverse().intrinsics(given.intrinsics))
        return complete(given, shot, lens)


def complete(given: GivenPoses, shot: TrackedShot, lens: Lens | None) -> BackendResult:
    """A lens and a pose for each frame near the given ones, which stay as they are. Pixels are the shot's."""
    time_s = shot.time_s
    if np.count_nonzero((given.time_s >= time_s[0]) & (given.time_s <= time_s[-1])) < 2:
        return BackendResult([], NOT_COVERED)
    if not (tracked := solve(shot, lens)):
        return BackendResult([])
    estimates = []
    for stretch in stretches_of_one_lens(tracked, len(time_s)):
        if stretch.fault:
            estimates.append(stretch)
            continue
        rows = span_of(stretch).rows
        poses = _every_frame(given, time_s, tracked)[rows]
        if lens is None:
            ours, stretch = stretch.intrinsics, _with_their_lens(stretch, given, shot, poses)
            has_gaps = not np.isin(time_s[rows], given.time_s).all()
            if has_gaps and not np.allclose(ours, stretch.intrinsics, 0.003):  # the tracked path depends on the lens
                poses = _every_frame(given, time_s, solve(shot, first_lens(stretch)))[rows]
        for run in runs(np.isfinite(poses[:, 0, 0])):
            if len(run) > 2:
                first, intrinsics = stretch.first + run.start_frame, stretch.intrinsics[run.rows]
                estimates.append(replace(stretch, first=first, cam_to_world=poses[run.rows], intrinsics=intrinsics))
    return BackendResult(estimates, NOT_COVERED)


def _every_frame(given: GivenPoses, time_s: Array, tracked: list[Estimate]) -> Array:
    poses = np.full((len(time_s), 4, 4), np.nan)
    for piece in tracked:
        rows = span_of(piece).rows
        poses[rows] = fit_between(given.time_s, given.cam_to_world, time_s[rows], piece.cam_to_world)
    _, frames, own = np.intersect1d(time_s, given.time_s, return_indices=True)
    poses[frames] = given.cam_to_world[own]
    return poses


def _with_their_lens(stretch: Estimate, given: GivenPoses, shot: TrackedShot, poses: Array) -> Estimate:
    """The lens that belongs with the given poses; unless the motion fixes another, and the gate should say so."""
    time_s = shot.time_s[span_of(stretch).rows]
    if given.intrinsics is not None:
        intrinsics = np.column_stack([np.interp(time_s, given.time_s, each) for each in given.intrinsics.T])
        theirs = replace(stretch, intrinsics=intrinsics, camera_model="pinhole", distortion=np.zeros(0))
    else:
        exact = np.isin(time_s, given.time_s)
        if not (known := exact if exact.sum() > 2 else np.isfinite(poses[:, 0, 0])).any():
            return stretch
        lens = fit_lens(shot, replace(stretch, cam_to_world=poses), np.flatnonzero(known))
        focal, centre = np.hsplit(stretch.intrinsics, 2)
        intrinsics = np.hstack([focal / focal[0] * lens.intrinsics[:2], centre - centre[0] + lens.intrinsics[2:]])
        theirs = replace(stretch, intrinsics=intrinsics, camera_model=lens.camera_model, distortion=lens.distortion)
    differs = abs(np.median(np.log(theirs.intrinsics[:, 0] / stretch.intrinsics[:, 0]))) > SAME_FOCAL
    return stretch if stretch.focal_determined and differs else theirs
