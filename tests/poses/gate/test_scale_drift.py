from dataclasses import replace

import numpy as np
import pytest
from support.poses import FPS, path, tracked, true_estimate

from benchmarks.accuracy import speed_ratio
from motionscape.config.pose import GateSettings
from motionscape.poses.gate.decision import apply_gate
from motionscape.poses.gate.evidence import cross_validate
from motionscape.poses.gate.scale_cuts import certain_spans, scale_uncertainty
from motionscape.poses.recover import build_solution
from motionscape.render.motion import Motion
from motionscape.timeline import Span, Timeline

TIMELINE = Timeline(np.arange(301) / FPS)


@pytest.fixture(scope="module")
def flight():
    truth = path(Motion(30, weave_deg=15), seconds=10)
    return truth, tracked(truth, altitude=8, relief=2, points=200)


def parts_with_drift(flight, factor):
    truth, shot = flight
    poses, steps = truth.copy(), np.diff(truth[:, :3, 3], axis=0)
    poses[1:, :3, 3] = truth[0, :3, 3] + np.cumsum(steps * np.geomspace(1, factor, len(steps))[:, None], axis=0)
    solution = build_solution(shot, [true_estimate(poses)], "test")
    return poses, apply_gate(solution, TIMELINE.whole, TIMELINE, GateSettings(), 2)[0]


def test_a_slight_drift_is_measured(flight):
    (exact,), (drifting,) = (parts_with_drift(flight, factor)[1] for factor in (1, 1.07))
    assert exact.scale_uncertainty < 0.03 and drifting.scale_uncertainty == pytest.approx(0.07, abs=0.025)


def test_a_slow_drift_is_cut_into_clips_within_the_limit(flight):
    poses, parts = parts_with_drift(flight, 1.3)
    assert sum(len(part.span) for part in parts) > 270
    assert all(speed_ratio(poses[part.span.rows], flight[0][part.span.rows], FPS) < 1.12 for part in parts)


def test_a_lens_that_may_zoom_makes_the_scale_less_certain(flight):
    fixed, free = (
        cross_validate(flight[1], replace(true_estimate(flight[0]), may_zoom=may_zoom)) for may_zoom in (False, True)
    )
    assert scale_uncertainty(free.evidence.scale_drift) > 1.2 * scale_uncertainty(fixed.evidence.scale_drift)


def test_frames_of_unknown_scale_are_left_out():
    drift = np.interp(np.arange(300), (120, 150), (0, 3))[:, None]
    before, after = certain_spans(drift[30:], Span(30, 300), TIMELINE, 0.1, 2)
    assert before.start_frame == 30 and 112 < before.end_frame <= 121 and 150 <= after.start_frame < 158
    assert after.end_frame == 300
