import re

import numpy as np
import pytest
from support.datasets import Footage, build, settings

from motionscape.api import open_dataset
from motionscape.api.published_clip import Clip
from motionscape.config.export import WindowSettings
from motionscape.render.flight import Flight
from motionscape.render.motion import Motion
from motionscape.windows import why_no_window, windows_of


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    """Two seconds of turning left over a lake, then two of turning right over a town."""
    left, right = (Motion(yaw_dps=rate).poses(20, 2)(np.arange(31) / 15) for rate in (-25, 25))
    path = np.concatenate([left[:-1], left[-1] @ np.linalg.inv(right[0]) @ right[:-1]])
    footage = Footage("a.mp4", Flight(5, (128, 72), fps=15, motion=path), scenes=("A lake.", "Streets of one town."))
    return open_dataset(build(tmp_path_factory.mktemp("windows"), [footage], settings())[0].root)[0]


def test_each_window_has_its_own_origin_scale_motion_and_words(clip):
    assert "left" in clip["caption"] and "right" in clip["caption"]
    first, second = windows_of(clip, WindowSettings(fps=5, frames=10))
    assert re.fullmatch(r"A lake. Low sun. The camera \w+ forward and turns left.", first.caption)
    assert re.fullmatch(r"Streets of one town. Low sun. The camera \w+ forward and turns right.", second.caption)
    for window, start, tag in (first, 0, "yaw_left"), (second, 30, "yaw_right"):
        assert window.rows.tolist() == list(range(start, start + 30, 3))
        assert np.array_equal(window.cameras.cam_to_world[0], np.eye(4))
        assert np.median(window.cameras.scene_depth) == pytest.approx(1)
        assert window.cameras.time_s == pytest.approx(np.arange(10) / 5)
        assert window.columns["motion_tags"] == ["forward", tag]
        assert window.columns["yaw_rate_mean"] == pytest.approx(25, rel=0.05)
        assert (window.columns["start_s"], window.columns["flow_mean"]) == pytest.approx((start / 15, start + 13))


def test_scene_captions_say_nothing_of_motion_and_without_captions_only_motion_is_left(clip):
    assert windows_of(clip, WindowSettings(frames=30, caption="scene"))[0].caption == "A lake. Low sun."
    uncaptioned = Clip(clip.root, clip.row | {"caption_windows": None})
    assert re.fullmatch(r"The camera [^.]* turns right.", windows_of(uncaptioned, WindowSettings(frames=30))[1].caption)


def test_only_an_unchanged_clip_is_passed_on_as_it_is(clip):
    changes = [{}, {"size": (128, 72), "fps": 15, "undistort": True}, {"size": (64, 36)}, {"fps": 5}, {"frames": 59}]
    windows = [windows_of(clip, WindowSettings(**change))[0] for change in changes]
    assert [window.is_whole_clip for window in windows] == [True, True, False, False, False]
    assert windows[0].id == clip["clip_id"]


def test_resizing_keeps_the_colours(clip):
    window = windows_of(clip, WindowSettings(size=(32, 18)))[0]
    for quick in True, False:
        assert next(window.images(quick=quick)).mean((0, 1)) == pytest.approx(next(clip.frames()).mean((0, 1)), abs=2)


@pytest.mark.parametrize(
    ("timing", "wanted", "expected"),
    [
        ({"fps": 30000 / 1001}, {"fps": 30}, [[0, 1, 2, 3, 4, 5, 6, 7]]),
        ({"fps": 30}, {"fps": 24, "frames": 3}, [[0, 1, 2], [4, 5, 6]]),
        ({"fps": 7, "frame_times_s": [0, 0.1, 0.2, 0.3, 0.4, 0.6, 0.8, 1]}, {"fps": 5}, [[0, 2, 4, 5, 6, 7]]),
        ({"fps": 24}, {"fps": 30}, "frame rate too low"),
        ({"fps": 4, "frame_times_s": [0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 2]}, {"fps": 4}, "frame rate too low"),
        ({"fps": 30}, {"fps": 15, "frames": 5}, "too few frames"),
    ],
)
def test_frames_are_dropped_by_their_true_times_and_never_made_up(timing, wanted, expected):
    clip, shape = Clip(None, {"frames": 8, "frame_times_s": None} | timing), WindowSettings(**wanted)
    assert ([window.rows.tolist() for window in windows_of(clip, shape)] or why_no_window(clip, shape)) == expected
