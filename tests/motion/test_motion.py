from collections import Counter
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from benchmarks.captions_motion import from_true_poses, grade, truth
from motionscape.cameras import Trajectory
from motionscape.motion import COLUMNS, motion_columns, motion_sentence
from motionscape.render.motion import Motion

STILL = Motion(speed=0)


def fly(*motions, tilt=0, up=True, zoom=1, time_s=None):
    """Each motion for three seconds, over a scene 100 m away."""
    time_s = np.arange(90 * len(motions) + 1) / 30 if time_s is None else time_s
    poses, joint = np.zeros((len(time_s), 4, 4)), np.eye(4)
    for index, motion in enumerate(motions):
        pose_at, rows = motion.poses(tilt, time_s[-1]), time_s >= 3 * index
        poses[rows] = joint @ pose_at(time_s[rows] - 3 * index)
        start, end = pose_at(np.array([0.0, 3.0]))
        joint = joint @ end @ np.linalg.inv(start)
    intrinsics = np.outer(np.geomspace(500, 500 * zoom, len(time_s)), [1, 1, 0, 0])
    gravity = np.array([0.0, 0, 1]) if up else None
    return Trajectory(poses, np.full(len(time_s), 100.0), time_s, intrinsics, "pinhole", np.zeros(0), gravity)


def test_statements_on_rendered_flights_are_true():
    counts = Counter()
    for flight, trajectory in from_true_poses([(1, 1, 1), (-1, -1, -1)], (30,)):
        counts += grade(motion_sentence(trajectory), truth(flight, trajectory.up is not None))
    assert counts["right"] > 100 and counts["wrong"] == counts["opposite"] == 0


def test_the_grader_sees_false_statements():
    counts = grade("The camera moves backward and to the left, turning left.", {"forward": 1, "yaw": -1, "up": 1})
    assert counts == {"opposite": 1, "wrong": 1, "right": 1, "unsaid": 1}


@pytest.mark.parametrize(
    ("trajectory", "words"),
    [
        (fly(STILL), "hovers"),
        (fly(Motion(speed=0, yaw_dps=-10)), "hovers and turns left"),
        (fly(STILL, zoom=2), "hovers and zooms in"),
        (fly(Motion(speed=0.5)), "moves slowly forward"),
        (fly(Motion(speed=80, direction=(1, -1, 1))), "moves forward and to the right, and descends"),
        (fly(Motion(orbit_dps=-10)), "orbits to the left"),
        (fly(Motion(speed=5, acceleration=15)), "moves forward and speeds up"),
        (fly(Motion(roll_dps=120)), "moves forward and rolls clockwise through a full circle"),
        (fly(Motion(speed=0, pitch_dps=120)), "hovers and tilts up through a full circle"),
        (fly(Motion(yaw_dps=-20), Motion(yaw_dps=70)), "moves forward, turning left, then turning sharply right"),
        (fly(Motion(direction=(0, 1, 0)), Motion()), "climbs, then moves forward"),
        (fly(Motion(yaw_dps=15), tilt=90), "moves forward and turns right"),
        (fly(Motion(yaw_dps=15), tilt=50, up=False), "moves forward and turns right"),
        (fly(Motion(), tilt=90, up=False), "moves toward the top of the frame"),
        (fly(Motion(direction=(0, 1, 0)), tilt=30, up=False), "moves toward the top of the frame"),
    ],
)
def test_sentences(trajectory, words):
    assert motion_sentence(trajectory) == f"The camera {words}."


def test_a_part_is_described_by_itself():
    trajectory = fly(Motion(direction=(0, 1, 0)), Motion(direction=(-1, 0, 0)))
    assert motion_sentence(trajectory.take(slice(100, 170))) == "The camera moves to the left."


def test_a_long_flight_has_a_short_sentence():
    assert len(motion_sentence(fly(Motion(weave_deg=30), time_s=np.arange(1800) / 15)).split()) < 25


def test_measures_follow_timestamps():
    uneven = np.cumsum([0, *np.random.default_rng(0).uniform(0.01, 0.1, 60)])
    row = motion_columns(fly(Motion(yaw_dps=-30), tilt=25, time_s=uneven))
    expected = {"speed_mean": 0.2, "path_length": 0.2 * uneven[-1], "turn_rate_max": 30, "yaw_rate_mean": 30}
    expected |= {"roll_rate_mean": 0, "pitch_rate_mean": 0, "camera_pitch": -25, "zoom_ratio": 1}
    assert {name: row[name] for name in expected} == pytest.approx(expected, rel=0.01, abs=1e-6)


def test_labels_are_timed():
    labels = motion_columns(fly(Motion(), Motion(yaw_dps=30), Motion()))["motion_labels"]
    assert [(each["label"], round(each["start_s"]), round(each["end_s"])) for each in labels] == [
        ("forward", 0, 9),
        ("yaw_right", 3, 6),
    ]


@given(st.integers(0, 10**6), st.integers(1, 40), st.booleans())
def test_any_poses_give_whole_columns_that_ignore_the_world(seed, frames, up):
    random, trajectory = np.random.default_rng(seed), fly(STILL, up=up).take(slice(frames))
    trajectory.cam_to_world[:, :3, :3] = Rotation.from_rotvec(random.normal(0, 0.3, (frames, 3)).cumsum(0)).as_matrix()
    trajectory.cam_to_world[:, :3, 3] = random.normal(0, 1, (frames, 3)).cumsum(0)
    moved = replace(trajectory, time_s=trajectory.time_s + 64).normalised()
    row = motion_columns(trajectory)
    assert list(row) == [column.name for column in COLUMNS]
    pa.Table.from_pylist([row], pa.schema([(column.name, column.type) for column in COLUMNS]))
    numbers = {name: value for name, value in row.items() if isinstance(value, float)}
    assert {name: motion_columns(moved)[name] for name in numbers} == pytest.approx(numbers)
    assert up or not {"climb", "descend"} & set(row["motion_tags"] or ())
    assert motion_sentence(trajectory).startswith("The camera ") == (frames > 1)
