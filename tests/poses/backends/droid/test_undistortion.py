from dataclasses import replace

import cv2
import numpy as np
import pytest

from motionscape.cameras import Lens, PixelMap, pixel_grid
from motionscape.poses.backends.droid.undistortion import Undistortion
from motionscape.render.flight import Flight

SIZE = (320, 180)
LENSES = {
    "pinhole": Lens(np.array([200.0, 210, 150, 95])),
    "barrel": Lens(np.array([220.0, 220, 159.5, 89.5]), "opencv", np.array([-0.1, 0.01, 0, 0])),
    "fisheye": Lens.from_fov(SIZE, 150, "opencv_fisheye"),
}


@pytest.mark.parametrize("name", LENSES)
def test_pictures_and_depth_maps_are_those_of_the_other_lens(name):
    flight = Flight(size=SIZE, lens=LENSES[name], tilt_deg=75, seconds=0.1)
    view = Undistortion.of(SIZE, LENSES[name], flight.trajectory.intrinsics, 128 * 192)
    assert not np.remainder(view.size, 8).any() and 0.85 < np.prod(view.size) / (128 * 192) <= 1
    in_frame = LENSES[name].project(view.pinhole.rays(pixel_grid(view.size)))
    assert (in_frame > -0.6).all() and (in_frame < np.subtract(SIZE, 0.4)).all()

    pinhole = replace(flight, size=view.size, lens=view.pinhole)
    ours, truth = (
        cv2.cvtColor(each, cv2.COLOR_RGB2GRAY) for each in (view.picture(2, flight.frame(2)), pinhole.frame(2))
    )
    flow = cv2.DISOpticalFlow_create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM).calc(ours, truth, None)
    assert np.median(np.linalg.norm(flow, axis=2)) < 0.2

    depth = view.onto_frame(2, pinhole.depth(2)[::8, ::8].astype(np.float32), np.nan)
    x, y = PixelMap.resize(view.map_size, SIZE).pixels(pixel_grid(view.map_size)).round().astype(int).T
    assert np.nanmedian(np.abs(depth / flight.depth(2)[y.T, x.T] - 1)) < 0.01
    assert np.isnan(depth).any() == (name == "fisheye")


def test_a_drifting_crop_is_taken_out():
    intrinsics, image = np.array([[200.0, 200, 160, 90], [200, 200, 170, 85]]), Flight(size=SIZE).frame(0)
    view = Undistortion.of(SIZE, Lens(intrinsics[0]), intrinsics, 384 * 512)
    still, drifted = view.picture(0, image), view.picture(1, np.roll(image, (-5, 10), (0, 1)))
    assert np.abs(still.astype(int) - drifted)[4:-4, 4:-4].mean() < 0.1
