import cv2
import numpy as np
import pytest

from benchmarks.accuracy import pose_errors
from motionscape.poses.recover import recover_trajectory
from motionscape.poses.tracking.tracker import track
from motionscape.render.flight import Flight
from motionscape.render.motion import Motion

SIZE = (384, 216)
ROLL = Flight(1, SIZE, seconds=1.2, motion=Motion(30, roll_dps=360), altitude_m=25, blur=0.5, overlay=True)


def grey(flight):
    return [cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY) for frame in flight.frames()]


def recovered(frames, fps=30):
    return recover_trajectory(frames, np.arange(len(frames)) / fps)


@pytest.fixture(scope="module")
def rolling():
    return grey(ROLL)


def test_a_blurred_roll_under_an_overlay_is_recovered_the_same_each_time(rolling):
    poses = recovered(rolling).trajectory.cam_to_world
    assert pose_errors(poses, ROLL.trajectory.cam_to_world, 30).ate_percent < 0.5
    assert (recovered(rolling).trajectory.cam_to_world == poses).all()


def test_the_overlay_is_masked_and_not_tracked(rolling):
    tracking = track(rolling)
    mask = cv2.resize(tracking.overlay_mask.astype(np.uint8), SIZE) > 0
    assert mask[ROLL.overlay_mask].mean() > 0.8 and mask.mean() < 3 * ROLL.overlay_mask.mean()
    columns, rows = tracking.tracks.xy(tracking.tracks.first).astype(int).T
    assert ROLL.overlay_mask[rows, columns].mean() < 0.01


def test_tracks_outlive_a_smeared_frame_and_a_jolt():
    scene = cv2.cvtColor(Flight(3, (640, 360), tilt_deg=60).frame(0), cv2.COLOR_RGB2GRAY)
    lefts = [0, 3, 6, 9, 12, 15, 18, 21, 24, 27, 30, 110, 113]
    frames = [np.ascontiguousarray(scene[50:266, left : left + 384]) for left in lefts]
    frames[7] = cv2.blur(frames[7], (25, 25))
    tracks = track(frames).tracks
    tracks = tracks.take(tracks.across(0, 12))
    assert len(tracks) > 40
    errors = np.abs(tracks.xy(0) - tracks.xy(12) - (113, 0))
    assert np.median(errors) < 0.05 and np.percentile(errors, 95) < 1


@pytest.mark.parametrize("motion", [Motion(0), Motion(0, yaw_dps=10), Motion(10, (1, 0, 0))])
def test_a_zoom_is_refused(motion):
    recovery = recovered(grey(Flight(9, SIZE, fps=10, seconds=2, motion=motion, zoom=1.4)), fps=10)
    assert recovery.trajectory is None and "zoom" in recovery.reason


def test_slow_flight_is_not_a_zoom():
    flight = Flight(size=(480, 270), fps=12, seconds=2.25, motion=Motion(speed=1))
    poses = recovered(grey(flight), fps=12).trajectory.cam_to_world
    assert pose_errors(poses, flight.trajectory.cam_to_world, 12).heading_deg < 10


@pytest.mark.parametrize("shape", [(12, 90, 160), (1, 90, 160), (3, 90, 160), (8, 4, 6), (8, 200, 18)])
@pytest.mark.parametrize("brightest", [1, 256])
def test_blank_or_random_pictures_fail_with_a_reason(shape, brightest):
    recovery = recovered(np.random.default_rng(0).integers(0, brightest, shape, np.uint8))
    assert recovery.trajectory is None and recovery.reason


def test_a_logo_over_a_blank_scene_is_not_a_hover():
    flight = Flight(size=(640, 360), overlay=True)
    frame = np.where(flight.overlay_mask, cv2.cvtColor(flight.frame(0), cv2.COLOR_RGB2GRAY), 90).astype(np.uint8)
    assert recovered([frame] * 20, fps=10).trajectory is None


def test_points_do_not_slide_as_blur_sets_in():
    scene = cv2.cvtColor(Flight(3, (960, 360), tilt_deg=60).frame(0), cv2.COLOR_RGB2GRAY)
    steps = np.array([1] * 9 + [7, 15, 27, 39, 51, 59])
    lefts = np.cumsum(steps)
    frames = [
        cv2.blur(scene, (step // 4 * 2 + 1, 1))[:, left : left + 640] for step, left in zip(steps, lefts, strict=True)
    ]
    tracks = track([np.ascontiguousarray(frame) for frame in frames]).tracks
    tracks = tracks.take(tracks.across(9, 14))
    errors = np.abs(tracks.xy(9) - tracks.xy(14) - (lefts[14] - lefts[9], 0))
    assert len(tracks) > 150 and np.median(errors[:, 0]) < 0.8


def test_the_sky_does_not_count_as_scene():
    flight = Flight(2, SIZE, seconds=1.5, motion=Motion(25, weave_deg=10), tilt_deg=0, altitude_m=20)
    ours, truth = recovered(grey(flight)).trajectory, flight.trajectory.normalised()
    flown = [np.linalg.norm(each.cam_to_world[-1, :3, 3]) for each in (ours, truth)]
    assert flown[0] == pytest.approx(flown[1], rel=0.3)
