import cv2
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from motionscape.cameras import Lens, PixelMap, Trajectory, invert, transform

INTRINSICS = np.array([400.0, 410, 315, 182])
POINTS = np.random.default_rng(0).uniform([-1, -1, 2], [1, 1, 4], (50, 3))


@pytest.mark.parametrize(
    ("model", "distortion"),
    [("pinhole", []), ("opencv", [-0.28, 0.07, 0.002, -0.001, 0.01]), ("opencv_fisheye", [0.05, -0.02, 0.01, 0.001])],
)
def test_lenses_project_as_opencv_does_and_rays_lead_back(model, distortion):
    lens = Lens(INTRINSICS, model, np.array(distortion))
    project = cv2.fisheye.projectPoints if model == "opencv_fisheye" else cv2.projectPoints
    expected = project(POINTS[:, None], np.zeros(3), np.zeros(3), lens.matrix, lens.distortion)[0].reshape(-1, 2)
    assert lens.project(POINTS) == pytest.approx(expected, abs=1e-6)
    assert lens.rays(expected) == pytest.approx(POINTS / np.linalg.norm(POINTS, axis=1, keepdims=True), abs=1e-5)


def test_a_pixel_map_follows_a_real_crop_and_resize():
    image = np.zeros((60, 80), np.float32)
    image[30, 41] = 1
    result = cv2.resize(image[10:50, 20:80], (180, 80))
    centre = [np.average(axis, weights=result) for axis in np.indices(result.shape)[::-1]]
    pixel_map = PixelMap.crop(20, 10).then(PixelMap.resize((60, 40), (180, 80)))
    assert pixel_map.pixels(np.array([41, 30])) == pytest.approx(centre, abs=1e-4)
    assert pixel_map.inverse().pixels(np.array(centre)) == pytest.approx([41, 30], abs=1e-4)


def test_a_normalised_trajectory_sees_the_same_pixels_and_survives_its_file(tmp_path):
    poses = np.tile(np.eye(4), (3, 1, 1))
    poses[:, :3, :3] = Rotation.from_rotvec(POINTS[:3] / 20).as_matrix()
    poses[:, :3, 3] = POINTS[3:6] / 9
    given = Trajectory(
        poses, np.array([2.0, 4, 9]), np.arange(3) + 5.0, np.tile(INTRINSICS, (3, 1)), "pinhole", np.zeros(0)
    )
    given.normalised().save(tmp_path / "clip.npz")
    loaded = Trajectory.load(tmp_path / "clip.npz")
    assert (loaded.cam_to_world[0] == np.eye(4)).all() and np.median(loaded.scene_depth) == 1 and loaded.time_s[0] == 0
    seen = loaded.lens().project(transform(invert(loaded.cam_to_world[2]), given.normalise_points(POINTS)))
    assert seen == pytest.approx(given.lens().project(transform(invert(poses[2]), POINTS)))
