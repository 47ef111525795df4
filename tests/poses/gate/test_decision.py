from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from support.poses import FPS, path, tracked, true_estimate

from benchmarks.poses_damage import DAMAGES, Truth, outcome, wrong_lens
from motionscape.config.pose import GateSettings
from motionscape.poses.gate import decision
from motionscape.poses.recover import build_solution
from motionscape.render.motion import Motion
from motionscape.timeline import Timeline


@pytest.fixture(scope="module")
def flight():
    truth = path(Motion(15, weave_deg=15), seconds=6)
    return truth, tracked(truth)


def judged(shot, estimate):
    timeline = Timeline(np.arange(len(shot.time_s) + 1) / FPS)
    return decision.apply_gate(build_solution(shot, [estimate], "test"), timeline.whole, timeline, GateSettings(), 2)


@pytest.mark.parametrize("scale", [1e-4, 1, 1e4])
def test_the_true_path_passes_at_any_scale(flight, scale):
    truth, shot = flight
    parts, rejected = judged(shot, true_estimate(truth * np.where(np.arange(4) == 3, [[scale]] * 3 + [[1]], 1)))
    assert [len(part.span) for part in parts] == [180] and not rejected


@pytest.mark.parametrize("damage", [damage for damage in DAMAGES if damage is not wrong_lens])
def test_no_damaged_part_passes(flight, damage):
    (truth, shot), rng = flight, np.random.default_rng(0)
    outcomes = Counter(outcome(shot, damage(true_estimate(truth), rng), Truth(truth, FPS, [])) for _ in range(6))
    assert outcomes["caught"] and not outcomes["missed"]


def test_a_wrong_lens_fails(flight):
    truth, shot = flight
    estimate = true_estimate(truth)
    parts, rejected = judged(shot, replace(estimate, intrinsics=estimate.intrinsics * (1.3, 1.3, 1, 1)))
    assert not parts and decision.POOR_FIT in {reason for _, reason in rejected}


def test_the_parts_on_both_sides_of_a_scale_jump_are_kept():
    truth = path(Motion(30, (1, 0, 1)), seconds=8)
    poses = truth.copy()
    poses[120:, :3, 3] = poses[120, :3, 3] + 1.3 * (poses[120:, :3, 3] - poses[120, :3, 3])
    (before, after), _ = judged(tracked(truth), true_estimate(poses))
    assert before.span.start_frame == 0 and before.span.end_frame <= 120 < after.span.start_frame


def test_flight_straight_at_flat_ground_might_be_a_zoom():
    truth = path(Motion(3, (0, -1, 0)), tilt_deg=90)
    assert judged(tracked(truth, relief=0), true_estimate(truth))[1][0][1] == decision.MAYBE_ZOOM
    assert not judged(tracked(truth, relief=15), true_estimate(truth))[1]


def test_a_path_invented_for_a_hovering_camera_is_dropped():
    truth = path(Motion(0))
    shot, poses = tracked(truth), truth.copy()
    poses[:, :3, 3] = np.cumsum(np.random.default_rng(0).normal(size=(len(poses), 3)), axis=0)
    (part,), _ = judged(shot, true_estimate(poses))
    assert not np.ptp(part.trajectory(build_solution(shot, [], "test")).cam_to_world[:, :3, 3], axis=0).any()
