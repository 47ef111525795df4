from dataclasses import replace

import numpy as np
import pytest
from support.poses import FPS, SIZE, path, tracked, true_estimate

from benchmarks.accuracy import pose_errors, speed_ratio
from motionscape.cameras import Lens
from motionscape.poses.gate.evidence import cross_validate
from motionscape.poses.solver.solve import ZOOMS, solve
from motionscape.poses.tracking.tracks import RS_SHIFT, XY
from motionscape.render.motion import Motion

FISHEYE = Lens.from_fov(SIZE, 150, "opencv_fisheye")
WEAVE = Motion(25, weave_deg=25)


@pytest.mark.parametrize(
    ("motion", "lens"),
    [
        (WEAVE, FISHEYE),
        (Motion(25, yaw_dps=30, roll_dps=180), Lens.from_fov(SIZE, 120)),
        (Motion(orbit_dps=10), Lens.from_fov(SIZE, 60)),
    ],
)
def test_path_and_lens_are_recovered(motion, lens):
    truth = path(motion)
    (estimate,) = solve(tracked(truth, lens), None)
    assert pose_errors(estimate.cam_to_world, truth, FPS).ate_percent < 0.2
    assert estimate.focal_determined and estimate.intrinsics[0, 0] == pytest.approx(lens.intrinsics[0], rel=0.02)


def test_straight_flight_does_not_claim_a_focal_length():
    (estimate,) = solve(tracked(path(Motion(15))), None)
    assert not estimate.focal_determined


def test_a_known_lens_is_used_and_published_unchanged():
    lens = Lens(np.array([420.0, 410, 330, 170]), "opencv", np.array([-0.2, 0.05, 1e-3, -1e-3]))
    truth = path(Motion(15))
    (estimate,) = solve(tracked(truth, lens), lens)
    assert (estimate.intrinsics == lens.intrinsics).all() and (estimate.distortion == lens.distortion).all()
    assert estimate.focal_determined and pose_errors(estimate.cam_to_world, truth, FPS).heading_deg < 0.3


@pytest.mark.parametrize("motion", [Motion(0), Motion(0, yaw_dps=40, pitch_dps=5)])
def test_a_camera_that_stays_in_place_gets_no_translation(motion):
    (estimate,) = solve(tracked(path(motion)), None)
    assert not estimate.cam_to_world[:, :3, 3].any()


@pytest.mark.parametrize("motion", [Motion(1.0, (1, 0, 1)), Motion(8, yaw_dps=90)])
def test_slight_movement_is_kept(motion):
    truth = path(motion)
    (estimate,) = solve(tracked(truth), None)
    assert pose_errors(estimate.cam_to_world, truth, FPS).heading_deg < 10


def test_twice_the_speed_is_twice_the_translation():
    def step(speed):
        shot = tracked(path(Motion(speed, (1, 0, 0))), Lens.from_fov(SIZE, 80))
        centres = cross_validate(shot, solve(shot, Lens.from_fov(SIZE, 80))[0]).trajectory.normalised().cam_to_world
        return np.linalg.norm(centres[-1, :3, 3])

    assert step(16) / step(8) == pytest.approx(2, rel=0.1)


def test_repeated_frames_get_the_same_pose():
    shown = np.arange(90) - (np.arange(90) % 5 == 4)
    truth = path(WEAVE)[shown]
    shot = tracked(truth, noise_px=0.05)
    (estimate,) = solve(shot, None)
    assert (shot.repeated == (np.arange(90) % 5 == 4)).all()
    assert (estimate.cam_to_world[4::5] == estimate.cam_to_world[3::5]).all()
    assert pose_errors(estimate.cam_to_world, truth, FPS).ate_percent < 0.2


def test_rolling_shutter_is_measured():
    truth = path(Motion(25, weave_deg=30, weave_period_s=2))
    shot = tracked(truth)
    shot.tracks.samples[:, XY] += 0.7 * shot.tracks.samples[:, RS_SHIFT]
    (estimate,) = solve(shot, None)
    assert estimate.readout == pytest.approx(0.7, abs=0.1)
    assert pose_errors(estimate.cam_to_world, truth, FPS).ate_percent < 0.2


def test_only_the_frames_around_a_zoom_are_given_up():
    shot = tracked(path(Motion(10, (1, 0, 1)), seconds=14))
    for tracks in (shot.tracks, shot.held_out):
        _, frame, row = tracks.flat()
        zoom = np.interp(frame, (195, 225), (1, 1.3))[:, None]
        tracks.samples[row, XY] = (tracks.samples[row, XY] - (319.5, 179.5)) * zoom + (319.5, 179.5)
    faults = np.concatenate([[each.fault] * len(each.cam_to_world) for each in solve(shot, None)])
    assert len(faults) == 420 and set(faults[195:225]) == {ZOOMS} and set(faults[:60]) == set(faults[-60:]) == {""}


def test_a_break_in_tracking_gives_two_pieces():
    shot = tracked(path(WEAVE))
    tracks = shot.tracks
    broken = tracks.clipped(np.where(tracks.first < 40, 0, 45), np.where(tracks.first < 40, 40, 90))
    estimates = solve(replace(shot, tracks=broken), None)
    assert [(each.first, len(each.cam_to_world)) for each in estimates] == [(0, 40), (45, 45)]


@pytest.mark.parametrize("fov_deg", [50, 80])
def test_sliding_over_flat_ground_is_not_a_pan(fov_deg):
    truth = path(Motion(3, (1, 0, 1)), seconds=4, tilt_deg=89)
    (estimate,) = solve(tracked(truth, Lens.from_fov(SIZE, fov_deg), altitude=80, relief=0, noise_px=0.2), None)
    errors = pose_errors(estimate.cam_to_world, truth, FPS)
    assert errors.heading_deg < 5 and errors.turn_deg < 0.2


def test_a_pan_with_a_long_lens_is_not_a_slide():
    lens = Lens.from_fov(SIZE, 15)
    (estimate,) = solve(tracked(path(Motion(0, yaw_dps=3), seconds=4), lens, noise_px=0.2), None)
    assert not estimate.cam_to_world[:, :3, 3].any()
    assert estimate.intrinsics[0, 0] == pytest.approx(lens.intrinsics[0], rel=0.1)


@pytest.mark.parametrize("zoom", [1.15, 1 / 1.15])
def test_a_slight_zoom_is_not_faster_flight(zoom):
    shot = tracked(path(Motion(15)), strays=0)
    _, frame, row = shot.tracks.flat()
    samples = shot.tracks.samples
    samples[row, XY] = (samples[row, XY] - (319.5, 179.5)) * zoom ** (frame[:, None] / 90) + (319.5, 179.5)
    assert {estimate.fault for estimate in solve(shot, None)} == {ZOOMS}


def warped(shot, warp):
    """`warp` takes the samples' offsets from the middle of the picture, and their frames."""
    for tracks in (shot.tracks, shot.held_out):
        _, frame, row = tracks.flat()
        tracks.samples[row, XY] = warp(tracks.samples[row, XY] - (319.5, 179.5), frame[:, None]) + np.array(
            [319.5, 179.5]
        )
    return shot


def test_a_wide_mode_does_not_make_the_scale_drift():
    def stretch(xy, _):
        u, v = np.square(xy / (319.5, 179.5)).T
        return xy * np.column_stack([0.8 + 0.3 * u - 0.1 * u * u, 1 - 0.06 * u + 0.03 * v])

    truth = path(Motion(30, weave_deg=25), seconds=4)
    (estimate,) = solve(warped(tracked(truth, Lens.from_fov(SIZE, 110), altitude=8, relief=2), stretch), None)
    assert speed_ratio(estimate.cam_to_world, truth, FPS) < 1.02


def test_a_zoom_in_turning_flight_is_measured():
    truth, zoom = path(WEAVE, seconds=4), 1.15 ** (np.arange(120) / 120)
    (estimate,) = solve(warped(tracked(truth, altitude=15), lambda xy, frame: xy * zoom[frame]), None)
    assert not estimate.fault and speed_ratio(estimate.cam_to_world, truth, FPS) < 1.03
    np.testing.assert_allclose(estimate.intrinsics[:, 0], Lens.from_fov(SIZE, 80).intrinsics[0] * zoom, rtol=0.02)


def test_scene_depth_counts_near_ground_that_has_no_tracks():
    truth = path(Motion(15), seconds=1, tilt_deg=35)
    shot = tracked(truth, relief=0, strays=0, points=500)
    far = replace(shot, held_out=shot.held_out.take(shot.held_out.xy(shot.held_out.first)[:, 1] < 150))
    depth = cross_validate(far, true_estimate(truth)).trajectory.scene_depth
    assert np.median(depth) == pytest.approx(40 / np.sin(np.radians(35)), rel=0.15)
