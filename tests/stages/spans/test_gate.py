from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest
from support.poses import FPS, path, tracked, true_estimate

from motionscape.config.pose import GateSettings
from motionscape.poses.false_motion.checks import MotionChecks, checks_path
from motionscape.poses.gate.columns import COLUMNS
from motionscape.poses.recover import build_solution
from motionscape.poses.solution import depth_path, solution_path
from motionscape.render.motion import Motion
from motionscape.stages.spans.gate import posed_parts
from motionscape.timeline import Span, Timeline

START, TIMELINE = 100, Timeline(np.arange(1000) / FPS)


def gated(folder, truth, span=None, solved=None):
    segment, estimate = Span(START, START + len(truth)), true_estimate(truth)
    estimates = [estimate.take(rows) for rows in solved] if solved else [estimate]
    build_solution(tracked(truth), estimates, "tracks").save(solution_path(folder, segment))
    MotionChecks(np.zeros(len(truth), bool), np.array(np.inf), np.array(0)).save(checks_path(folder, segment))
    return posed_parts(folder, span or segment, TIMELINE, GateSettings(), 2.0)


def test_parts_and_rejections_tile_the_span(tmp_path):
    solved = [Span(0, 100), Span(110, 140), Span(140, 240)]
    parts, rejections = gated(tmp_path, path(Motion(15), 8), Span(120, 330), solved)
    assert [part.span for part in parts] == [Span(120, 200), Span(240, 330)]
    assert [(each.span, each.stage) for each in rejections] == [
        (Span(200, 210), "trajectories"),
        (Span(210, 240), "trajectories"),
    ]
    assert "tracked" in rejections[0].reason and "short" in rejections[1].reason


def test_a_part_is_normalised_with_its_points_and_depth_maps(tmp_path):
    truth = path(Motion(15, weave_deg=10), 4)
    np.savez(depth_path(tmp_path, Span(100, 220)), depth_frames=[0, 40], depth=np.full((2, 2, 3), 100.0))
    (part,), _ = gated(tmp_path, truth, Span(130, 220))
    trajectory, expected = part.trajectory, np.linalg.inv(truth[30]) @ truth[30:]
    metres = np.linalg.norm(expected[-1, :3, 3]) / np.linalg.norm(trajectory.cam_to_world[-1, :3, 3])
    assert np.median(trajectory.scene_depth) == pytest.approx(1) and 60 < metres < 130
    np.testing.assert_allclose(trajectory.cam_to_world[:, :3, 3] * metres, expected[:, :3, 3], atol=1e-6)
    heights = (part.arrays["points"] * metres @ truth[30, :3, :3].T + truth[30, :3, 3])[:, 2]
    assert len(heights) > 50 and np.mean((heights > -42) & (heights < -28)) > 0.9
    assert part.arrays["depth_frames"].tolist() == [10]
    np.testing.assert_allclose(part.arrays["depth"], np.full((1, 2, 3), 100 / metres), rtol=1e-5)
    assert part.columns["fov_deg"] == pytest.approx(80)
    assert set(part.columns) == {column.name for column in COLUMNS}
    pa.Table.from_pylist([part.columns], pa.schema([(column.name, column.type) for column in COLUMNS]))


@pytest.mark.parametrize(
    ("motion", "movement"), [(Motion(0), "hover"), (Motion(0, yaw_dps=10), "rotation"), (Motion(1), "moving")]
)
def test_movement_is_named(tmp_path, motion, movement):
    (part,), _ = gated(tmp_path, path(motion))
    assert part.columns["camera_movement"] == movement


@pytest.mark.parametrize(
    ("shown", "repeated_share", "speed_jumps"),
    [
        (np.arange(90), 0, 0),
        (np.r_[0:45, 45:180:3], 0, 1),
        (np.arange(90) - (np.arange(90) % 5 == 3), 0.2, 0),
        (np.arange(90) * 4 // 5, 0.2, 0),
    ],
)
def test_edits_of_time_are_counted(tmp_path, shown, repeated_share, speed_jumps):
    (part,), _ = gated(tmp_path, path(replace(Motion(15, (1, 0, 1)), acceleration=2), 6)[shown])
    assert part.columns["repeated_share"] == pytest.approx(repeated_share, abs=0.015)
    assert part.columns["speed_jumps"] == speed_jumps
