import numpy as np

from motionscape.cameras import PixelMap
from motionscape.outputs.release.adapting import adapted_columns, write_adapted_cameras
from motionscape.render.flight import Flight


def test_the_picture_area_shrinks_inwards_and_the_rate_follows_the_rows():
    row = {"width": 1280, "height": 720, "crop_x": 0, "crop_y": 90, "crop_width": 1280, "crop_height": 540}
    columns, rate = adapted_columns(row | {"frames": 50}, np.arange(50) / 25, np.arange(1, 50, 2), (640, 360))
    assert [columns[name] for name in row] == [640, 360, 0, 46, 640, 268]
    assert (rate, columns["frames"], columns["frame_times_s"]) == (12.5, 25, None)


def test_depth_maps_stay_with_their_frames_and_scale(tmp_path):
    whole = Flight(size=(64, 36), seconds=0.3).trajectory.normalised()
    frames = np.array([0, 3, 4, 7])
    whole.save(tmp_path / "a.npz", depth_frames=frames, depth=whole.scene_depth[frames, None, None])
    write_adapted_cameras(tmp_path / "b.npz", tmp_path / "a.npz", np.array([1, 3, 5, 7]), PixelMap())
    with np.load(tmp_path / "b.npz") as file:
        assert file["depth_frames"].tolist() == [1, 3]
        np.testing.assert_allclose(file["depth"].ravel(), file["scene_depth"][[1, 3]], rtol=1e-6)
