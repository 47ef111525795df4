import cv2
import numpy as np
import pytest

from motionscape.cameras import Lens, invert, pixel_grid, transform
from motionscape.render.flight import Flight
from motionscape.render.motion import Motion
from motionscape.render.sample import CLEAN_SPANS, CUTS, DISSOLVE, SHOTS, TITLE
from motionscape.render.world import world

SIZE = (256, 144)
TURNING = Motion(speed=40, yaw_dps=30, roll_dps=40)
BARREL = Lens(Lens.from_fov(SIZE, 80).intrinsics, "opencv", np.array([-0.15, 0.03, 0.001, 0]))
EFFECTS = {
    "plain": {},
    "fisheye": {"lens": Lens.from_fov(SIZE, 150, "opencv_fisheye")},
    "barrel": {"lens": BARREL},
    "zoom": {"zoom": 2},
    "crop": {"crop_drift": 0.04},
    "stretch": {"stretch": 1},
    "rolling shutter": {"rolling_shutter": 1},
    "ramp": {"speed_ramp": (0.1, 2)},
}


@pytest.mark.parametrize("name", EFFECTS)
def test_the_pictures_move_as_the_flow_says(name):
    flight = Flight(size=SIZE, seconds=1, motion=TURNING, **EFFECTS[name])
    first, second = (cv2.GaussianBlur(flight.frame(n), (0, 0), 1).astype(np.float32) for n in (4, 7))
    target = (flight.flow(4, 7) + pixel_grid(SIZE)).astype(np.float32)
    inside = ((target > 3) & (target < np.subtract(SIZE, 4))).all(axis=-1)

    def misfit(shift):
        return np.abs(cv2.remap(second, target + np.float32(shift), None, cv2.INTER_LINEAR) - first)[inside].mean()

    assert misfit((0, 0)) < 2
    assert all(misfit((0, 0)) < misfit(shift) for shift in [(0.1, 0), (-0.1, 0), (0, 0.1), (0, -0.1)])
    assert np.abs(flight.flow(4, 4)).max() < 0.05


@pytest.mark.parametrize("name", ["plain", "fisheye", "barrel", "zoom", "crop"])
def test_known_points_agree_with_the_trajectory_and_the_depth(name):
    flight = Flight(seed=2, size=SIZE, seconds=0.5, motion=TURNING, **EFFECTS[name])
    points, pixels = flight.points(9)
    in_camera = transform(invert(flight.trajectory.cam_to_world[9]), points)
    columns, rows = pixels.astype(int).T
    depth = flight.depth(9)
    assert flight.trajectory.lens(9).project(in_camera) == pytest.approx(pixels, abs=0.01)
    assert depth[rows, columns] == pytest.approx(in_camera[:, 2], rel=1e-4)
    assert flight.trajectory.scene_depth[9] == pytest.approx(np.median(depth[np.isfinite(depth)]), rel=0.05)


@pytest.mark.parametrize(
    ("motion", "centre_moves"),
    [
        (Motion(speed=0, yaw_dps=30), (-1, 0)),
        (Motion(speed=0, pitch_dps=30), (0, 1)),
        (Motion(direction=(1, 0, 0)), (-1, 0)),
        (Motion(direction=(0, 1, 0)), (0, 1)),
    ],
)
def test_directions_mean_what_they_say(motion, centre_moves):
    flow = Flight(size=SIZE, motion=motion).flow(0, 1)[72, 128]
    assert flow / np.linalg.norm(flow) == pytest.approx(centre_moves, abs=0.05)


def test_speed_and_roll_rate_are_as_set():
    poses = Flight(size=SIZE, seconds=1, motion=Motion(speed=12, roll_dps=360)).trajectory.cam_to_world
    step = invert(poses[0]) @ poses[1]
    assert np.linalg.norm(step[:3, 3]) == pytest.approx(12 / 30)
    assert np.degrees(cv2.Rodrigues(step[:3, :3])[0].ravel()) == pytest.approx([0, 0, 12], abs=1e-6)


def test_an_orbit_keeps_facing_its_centre():
    poses = Flight(size=SIZE, tilt_deg=0, motion=Motion(orbit_dps=40, orbit_radius_m=60)).trajectory.cam_to_world
    assert np.ptp(poses[:, :3, 3] + 60 * poses[:, :3, 2], axis=0).max() < 0.01


def test_a_given_path_is_flown_and_stays_above_the_ground():
    path = Flight(size=SIZE, motion=Motion(speed=90, direction=(0, -1, 1), yaw_dps=50)).trajectory.cam_to_world
    flown = Flight(seed=5, size=SIZE, motion=path, altitude_m=10).trajectory.cam_to_world
    assert invert(flown[0]) @ flown == pytest.approx(invert(path[0]) @ path, abs=1e-6)
    assert (flown[:, 2, 3] - world().ground_height(flown[:, :2, 3])).min() == pytest.approx(10)


def test_repeats_and_returns_show_the_same_frames_again():
    flight = Flight(size=SIZE, seconds=1, repeat_every=5, there_and_back=True)
    assert np.array_equal(flight.frame(3), flight.frame(4))
    assert np.array_equal(flight.frame(0), flight.frame(29))
    assert not np.array_equal(flight.frame(2), flight.frame(3))


def test_blur_is_the_mean_over_the_exposure():
    motion = Motion(speed=0, yaw_dps=120)
    instants = Flight(size=SIZE, fps=30 * 9, motion=motion)
    exposed = np.mean([instants.frame(n) for n in range(5, 14)], axis=0)
    blurred, sharp = (Flight(size=SIZE, motion=motion, blur=blur).frame(1) for blur in (1, 0))
    assert np.abs(blurred - exposed).mean() < 0.3 * np.abs(sharp - exposed).mean()


def test_the_overlay_stays_put():
    flight = Flight(size=SIZE, overlay=True, motion=TURNING)
    mask = flight.overlay_mask
    assert 0.02 < mask.mean() < 0.15
    assert np.array_equal(flight.frame(0)[mask], flight.frame(20)[mask])


def test_the_sample_accounts_for_every_frame():
    spans = sorted([TITLE, DISSOLVE, *CLEAN_SPANS])
    assert [n for span in spans for n in span.frames] == list(range(SHOTS[-1].span.end_frame))
    assert (TITLE.end_frame, SHOTS[0].span.end_frame) == CUTS
