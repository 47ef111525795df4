import os
import shutil
from dataclasses import replace
from functools import cache

import cv2
import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from support.droid import path_error
from support.pose_files import tum_text, write_vipe
from support.workflow import LIGHT, Workflow

from motionscape.cameras import invert
from motionscape.config.pose import GateSettings
from motionscape.core.store import Store
from motionscape.poses.backends.imported.backend import NO_FILE, NOT_COVERED, ImportBackend, complete
from motionscape.poses.backends.imported.formats import MALFORMED, GivenPoses, read_tum_rows
from motionscape.poses.backends.interpolation import interpolate_poses
from motionscape.poses.gate.decision import apply_gate
from motionscape.poses.recover import build_solution
from motionscape.poses.tracking.tracked_shot import TrackedShot
from motionscape.records.proxy import Crop
from motionscape.records.segments import Segment
from motionscape.render.flight import Flight
from motionscape.render.motion import Motion
from motionscape.stages.spans.gate import posed_parts
from motionscape.stages.trajectories import write_trajectories
from motionscape.timeline import Span, Timeline

# Neither has the lens that the solver would guess.
WEAVING = Flight(3, (480, 270), 20, 3, Motion(speed=25, weave_deg=12, weave_period_s=1.5), tilt_deg=30, fov_deg=90)
STRAIGHT = Flight(4, (480, 270), 20, 2, Motion(speed=25), tilt_deg=30, fov_deg=55)


@cache
def tracked_shot_of(flight):
    return TrackedShot.of(
        (cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY) for frame in flight.frames()), flight.trajectory.time_s
    )


def gated(flight, given, lens=None):
    result = complete(given, tracked_shot_of(flight), lens)
    solution = build_solution(tracked_shot_of(flight), result.estimates, "import", result.gap_reason)
    timeline = Timeline(np.arange(len(flight) + 1) / flight.fps)
    return apply_gate(solution, timeline.whole, timeline, GateSettings(), 1)


def true_poses(flight, rows=slice(None)):
    return GivenPoses(flight.trajectory.time_s[rows], flight.trajectory.cam_to_world[rows])


def turn_error_deg(ours, truth):
    return np.degrees(Rotation.from_matrix(ours[:, :3, :3].mT @ truth[:, :3, :3]).magnitude().max())


@pytest.mark.parametrize(
    ("rows", "known_lens"), [(slice(None), False), (slice(2, None, 7), False), (slice(0, None, 12), True)]
)
def test_given_poses_stay_and_skipped_frames_are_fitted(rows, known_lens):
    truth, given = WEAVING.trajectory, true_poses(WEAVING, rows)
    [part], rejected = gated(WEAVING, given, truth.lens() if known_lens else None)
    ours = part.piece.trajectory
    assert not rejected
    np.testing.assert_array_equal(ours.cam_to_world[rows], given.cam_to_world)
    np.testing.assert_allclose(ours.intrinsics, truth.intrinsics, rtol=0.01)
    np.testing.assert_allclose(ours.cam_to_world[:, :3, 3], truth.cam_to_world[:, :3, 3], atol=0.15, rtol=0)  # of 75 m
    assert turn_error_deg(ours.cam_to_world, truth.cam_to_world) < 0.15
    if rows.step:
        assert turn_error_deg(interpolate_poses(given.time_s, given.cam_to_world, truth.time_s), truth.cam_to_world) > 2


def test_poses_between_frames_are_carried_to_the_frames():
    fine = replace(WEAVING, fps=100).trajectory
    [part], _ = gated(WEAVING, GivenPoses(fine.time_s[2::15], fine.cam_to_world[2::15]))
    assert part.span == Span(0, 60)
    assert turn_error_deg(part.piece.trajectory.cam_to_world, WEAVING.trajectory.cam_to_world) < 0.15


@pytest.mark.parametrize("scale", [1e-3, 1e3])
def test_straight_flight_gets_the_lens_of_its_poses(scale):
    poses = STRAIGHT.trajectory.cam_to_world.copy()
    poses[:, :3, 3] *= scale
    [part], rejected = gated(STRAIGHT, replace(true_poses(STRAIGHT), cam_to_world=poses))
    assert not rejected
    np.testing.assert_allclose(part.piece.trajectory.intrinsics[:, 0], STRAIGHT.trajectory.intrinsics[:, 0], rtol=0.04)


def test_frames_beyond_the_file_are_rejected():
    [part], rejected = gated(WEAVING, true_poses(WEAVING, slice(30)))
    assert (part.span, rejected) == (Span(0, 31), [(Span(31, 60), NOT_COVERED)])


@pytest.mark.parametrize("flight", [WEAVING, STRAIGHT], ids=["weaving", "straight"])
@pytest.mark.parametrize(
    "spoil",
    [
        invert,
        lambda poses: poses * (1, -1, -1, 1),
        lambda poses: poses[::-1],
        lambda poses: poses[np.zeros(len(poses), int)],
    ],
    ids=["world to camera", "OpenGL axes", "backwards", "frozen"],
)
def test_wrong_poses_are_not_published(flight, spoil):
    parts, _ = gated(flight, replace(true_poses(flight), cam_to_world=spoil(flight.trajectory.cam_to_world)))
    assert not parts


@pytest.mark.slow
def test_every_fifth_true_pose_of_public_sequences(test_data, ingested, tmp_path):
    coverage, errors = [], []
    for video in sorted((test_data / "poses").glob("*.mp4")):
        proxy, folder = ingested(video), tmp_path / video.stem
        truth = read_tum_rows(video.with_suffix(".tum"))[1]
        (path := folder.with_suffix(".tum")).write_text(tum_text(proxy.timeline.time_s[::5], truth[::5]))
        segment = Segment(proxy.timeline.whole, Crop(0, 0, *proxy.info.proxy_size))
        write_trajectories(folder, proxy, [segment], ImportBackend(proxy, path, []), None, Store(tmp_path / "store"))
        parts, rejected = posed_parts(folder, segment.span, proxy.timeline, GateSettings(), 2)
        coverage.append(sum(len(part.span) for part in parts) / len(truth))
        errors += (own := [path_error(part.trajectory.cam_to_world, truth[part.span.rows]) for part in parts])
        print(
            video.stem, f"{coverage[-1]:.0%} of frames", *map("{:.3%}".format, own), {each.reason for each in rejected}
        )
    assert np.mean(coverage) > 0.8 and max(errors) < 0.005


@pytest.mark.slow
def test_the_workflow_imports_explains_and_notices_a_replaced_file(tmp_path):
    truth, folder = WEAVING.trajectory, tmp_path / "poses"
    video = WEAVING.write(tmp_path / "tum.mp4")
    videos = [video, *(shutil.copy(video, tmp_path / f"{name}.mp4") for name in ("vipe", "broken", "missing"))]
    write_vipe(folder, "vipe", np.arange(60), truth.cam_to_world, truth.intrinsics + np.array([0, 0, 0.5, 0.5]))
    (folder / "tum.tum").write_text(text := tum_text(truth.time_s[::4], truth.cam_to_world[::4]))
    (folder / "broken.tum").write_text(text[:-30])
    workflow = Workflow(
        tmp_path / "out", videos, LIGHT | {"pose": {"backend": "import", "folder": folder}, "flow": {"enabled": False}}
    )

    printed = workflow.run()
    assert "broken.tum, line 15" in printed and "missing.tum" in printed
    assert {row["source"]: row["reason"] for row in workflow.rejected} == {
        "broken.mp4": MALFORMED,
        "missing.mp4": NO_FILE,
    }
    assert [(clip["frames"], clip["pose_backend"]) for clip in workflow.clips] == [(60, "import")] * 2
    for clip in workflow.clips:
        cameras = np.load(workflow.output / "dataset" / clip["cameras"])
        assert turn_error_deg(cameras["cam_to_world"], truth.normalised().cam_to_world) < 0.15
        np.testing.assert_allclose(
            cameras["intrinsics"], truth.intrinsics, rtol=0.01 if "tum" in clip["source"] else 1e-6
        )
    assert not workflow.plan()

    # The same size and date, but the camera stands still.
    status, frozen = (folder / "tum.tum").stat(), tum_text(truth.time_s[::4], np.tile(np.eye(4), (15, 1, 1)))
    (folder / "tum.tum").write_text(frozen.ljust(len(text)))
    os.utime(folder / "tum.tum", ns=(status.st_atime_ns, status.st_mtime_ns))
    (folder / "missing.txt").write_text(text)
    assert {job for job in workflow.plan() if "trajectories" in job} == {"trajectories:tum", "trajectories:missing"}
    workflow.run()
    assert {clip["source"] for clip in workflow.clips} == {"vipe.mp4", "missing.mp4"}
