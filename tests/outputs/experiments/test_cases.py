import cv2
import numpy as np
import pytest

from motionscape.cameras import invert, transform
from motionscape.core.errors import RunError
from motionscape.outputs.experiments.pictures import scaled


def shown_frames(frames, flight):
    """Which of the flight's frames each of these is most like."""
    rendered = [scaled(frame[:, 18:382], (320, 176)) for frame in flight.frames()]
    return [int(np.argmin([cv2.norm(frame, other) for other in rendered])) for frame in frames]


def test_the_future_starts_where_the_observed_frames_end(cases, flights):
    assert [case.name for case in cases] == ["left", "right"]
    frames = cases[0].last_observed(99, (320, 176)) + cases[0].future((320, 176))
    assert shown_frames(frames, flights["left"]) == list(range(36))


def test_cameras_are_relative_to_the_last_observed_frame_and_follow_the_crop(cases, flights):
    cameras, truth = cases[0].cameras, flights["left"].trajectory
    points, pixels = flights["left"].points(30)
    relative = transform(invert(truth.cam_to_world[19]), points) / truth.scene_depth[19]
    projected = cameras.lens().project(transform(invert(cameras.cam_to_world[30]), relative))
    assert len(cameras) == 36
    assert projected == pytest.approx((pixels - (18, 0) + 0.5) * (320 / 364, 176 / 200) - 0.5, abs=0.01)


def test_only_the_pose_prompt_tells_the_motion(cases):
    for case in cases:
        assert case.info.prompts["caption"] == "Fields around a <b>village</b>. The sun is high."
        assert case.info.prompts["pose"].startswith(case.info.prompts["caption"])
        assert case.name in case.info.prompts["pose"]


def test_clips_that_are_all_too_short_are_explained(make_cases):
    with pytest.raises(RunError, match=r"needs 275 frames.*longest has 45"):
        make_cases(observed_frames=200, future_frames=75)
