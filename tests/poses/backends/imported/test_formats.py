import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from support.pose_files import tum_text, write_vipe

from motionscape.poses.backends.imported.formats import MALFORMED, MISTIMED, PoseFileError, read_poses
from motionscape.timeline import Timeline

TIMELINE, SIZE = Timeline(np.arange(91) / 29.97), (1920, 1080)
POSES = np.tile(np.eye(4), (90, 1, 1))
POSES[:, :3, :3], POSES[:, :3, 3] = (
    Rotation.random(90, rng=0).as_matrix(),
    np.random.default_rng(0).normal(size=(90, 3)),
)
LENS = np.tile([1000.0, 1000, 960, 540], (90, 1))
ROW = "0 1 2 3 0 0 0 1\n"


def read_text(tmp_path, text):
    (tmp_path / "a.tum").write_bytes(text.encode() if isinstance(text, str) else text)
    return read_poses(tmp_path / "a.tum", TIMELINE, SIZE)


def test_a_row_is_a_position_and_a_quaternion_with_the_scalar_last(tmp_path):
    given = read_text(tmp_path, "0 1 2 3 0 0 0.70711 0.70711")
    np.testing.assert_allclose(
        given.cam_to_world[0], [[0, -1, 0, 1], [1, 0, 0, 2], [0, 0, 1, 3], [0, 0, 0, 1]], atol=1e-9
    )


@pytest.mark.parametrize(
    ("stride", "stamps"),
    [
        (3, TIMELINE.time_s),
        (3, TIMELINE.time_s.round(2)),
        (3, np.arange(90)),
        (1, np.arange(90)),
        (1, 1.3e9 + np.arange(90) / 30),
    ],
    ids=["seconds", "rounded", "frame numbers", "every frame number", "every frame by the clock"],
)
def test_timestamps_find_their_frames(tmp_path, stride, stamps):
    given = read_text(tmp_path, tum_text(stamps[::stride], POSES[::stride]))
    np.testing.assert_array_equal(given.time_s, TIMELINE.time_s[::stride])
    np.testing.assert_allclose(given.cam_to_world, POSES[::stride], atol=1e-7)


def test_times_between_frames_are_kept(tmp_path):
    stamps = 0.013 + np.arange(60) / 20
    np.testing.assert_allclose(read_text(tmp_path, tum_text(stamps, POSES[:60])).time_s, stamps)


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: "\ufeff" + text.replace("\n", " \r\n"),
        lambda text: "# made in Köln\n\n" + text.replace(" ", "\t") + "\n\n",
        lambda text: "timestamp,tx,ty,tz,qx,qy,qz,qw\n" + text.replace(" ", ","),
        lambda text: text + "2.9 nan nan nan nan nan nan nan\n2.95 0 0 0 0 0 0 0\n",
    ],
)
def test_files_as_people_save_them(tmp_path, saved):
    given = read_text(tmp_path, saved(tum_text(TIMELINE.time_s[:80], POSES[:80])))
    np.testing.assert_array_equal(given.time_s, TIMELINE.time_s[:80])
    np.testing.assert_allclose(given.cam_to_world, POSES[:80], atol=1e-7)


@pytest.mark.parametrize(
    ("text", "reason", "words"),
    [
        ("# nothing\n", MALFORMED, "holds no pose"),
        (ROW + "1 1 2 3 0 0", MALFORMED, "line 2: it has 6 values instead of 8"),
        (ROW + "1 1 2 x 0 0 0 1", MALFORMED, "line 2: .*'x'"),
        (ROW + ROW, MALFORMED, "line 2: the timestamp 0 is not later"),
        ("0 0 0 0 1 5 6 7", MALFORMED, "line 1: the quaternion has the length"),
        ("timestamp tx ty tz qw qx qy qz\n" + ROW, MALFORMED, "line 1"),
        (ROW.encode("utf-16"), MALFORMED, "in UTF-8"),
        ("1305031102.1 1 2 3 0 0 0 1", MISTIMED, "from 1305031102 .* the video has 90 frames"),
        (ROW + "500 1 2 3 0 0 0 1", MISTIMED, "to 500"),
    ],
)
def test_faults_are_named(tmp_path, text, reason, words):
    with pytest.raises(PoseFileError, match=f"a.tum.*{words}") as fault:
        read_text(tmp_path, text)
    assert fault.value.reason == reason


@pytest.mark.parametrize("shrink", [1, 3])
def test_vipe_brings_its_lens(tmp_path, shrink):
    path = write_vipe(tmp_path, "a", np.arange(0, 90, 2), POSES[::2], LENS[::2] / shrink)
    given = read_poses(path, TIMELINE, SIZE)
    np.testing.assert_array_equal(given.time_s, TIMELINE.time_s[::2])
    np.testing.assert_allclose(given.cam_to_world, POSES[::2], atol=1e-6)
    np.testing.assert_allclose(given.intrinsics, [[1000, 1000, 959.5, 539.5]] * 45, rtol=1e-6)


def test_a_vipe_lens_that_is_no_pinhole_is_not_taken_for_one(tmp_path):
    path = write_vipe(tmp_path, "a", np.arange(90), POSES, np.pad(LENS, ((0, 0), (0, 1))), "MEI")
    assert read_poses(path, TIMELINE, SIZE).intrinsics is None


@pytest.mark.parametrize(
    ("frames", "poses", "words"),
    [
        (np.arange(90) + 1, POSES, "has frames 1 to 90"),
        (np.arange(89), POSES, "N by 4 by 4"),
        (np.zeros(90), POSES, "distinct"),
        (np.arange(90), 2 * POSES, "not rigid"),
        (np.arange(90), np.nan * POSES, "no finite row"),
    ],
)
def test_faults_of_vipe_results_are_named(tmp_path, frames, poses, words):
    with pytest.raises(PoseFileError, match=words):
        read_poses(write_vipe(tmp_path, "a", frames, poses, LENS), TIMELINE, SIZE)


@pytest.mark.parametrize("kept", [0, 300])
def test_a_cut_off_vipe_file_is_malformed(tmp_path, kept):
    path = write_vipe(tmp_path, "a", np.arange(90), POSES, LENS)
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(PoseFileError, match="whole"):
        read_poses(path, TIMELINE, SIZE)
