import tempfile

import numpy as np
import pytest
import torch
from scipy.spatial.transform import Rotation
from support.droid import TrueMatcher, grid_of, path_error, reconstruct, turn_error_deg

from motionscape.poses.backends.droid.checkpoint import load_network
from motionscape.poses.backends.droid.matcher import NetworkMatcher
from motionscape.poses.backends.droid.slam import Slam
from motionscape.poses.backends.droid.tensor_cache import TensorCache
from motionscape.render.flight import Flight
from motionscape.render.motion import Motion

SMALL = {"size": (256, 144), "fps": 10, "seconds": 4}  # a fifth of the usual pixels, so errors average out less
FLIGHTS = {
    "ahead": {"motion": Motion(speed=40)},
    "slow": {"motion": Motion(speed=5)},
    "weaving": {"motion": Motion(speed=30, weave_deg=25), "altitude_m": 25},
    "orbit": {"motion": Motion(orbit_dps=20)},
    "looking down": {"motion": Motion(speed=20), "tilt_deg": 90},
    "away": {"motion": Motion(speed=30, direction=(0, 0.3, -1))},
    "there and back": {"motion": Motion(speed=60, direction=(1, 0, 0)), "there_and_back": True},
}


@pytest.mark.parametrize(("seed", "name"), list(enumerate(FLIGHTS)))
def test_flights_are_recovered_from_noisy_flow_with_outliers(seed, name):
    flight = Flight(seed, **SMALL | FLIGHTS[name])
    result, matcher = reconstruct(flight)
    error = path_error(result.cam_to_world, flight.trajectory.cam_to_world)
    print(f"{name}: {error:.3%} of the path")
    assert error < 0.005
    assert turn_error_deg(result.cam_to_world, flight.trajectory.cam_to_world) < 0.5
    assert matcher.seen == set(result.keyframes) and not matcher.edges

    truth = np.array([matcher.inverse_depth(frame) for frame in result.keyframes.tolist()])
    sure = result.confidence.reshape(truth.shape) > 0.5
    ratios = result.inverse_depth.reshape(truth.shape)[sure] / truth[sure]
    assert sure.mean() > 0.02 and np.median(np.abs(ratios / np.median(ratios) - 1)) < 0.05


def test_flight_that_begins_after_a_turn_on_the_spot():
    turning, poses = np.arange(80) < 35, np.tile(np.eye(4), (80, 1, 1))
    down, ahead = Rotation.from_euler("x", 20, degrees=True).apply(np.eye(3)[1:])
    turns = Rotation.from_rotvec(np.outer(3 * turning.cumsum(), down), degrees=True)
    poses[:, :3, :3], poses[:, :3, 3] = turns.as_matrix(), (3 * turns.apply(ahead) * ~turning[:, None]).cumsum(axis=0)
    flight = Flight(**SMALL, motion=poses)
    assert path_error(reconstruct(flight)[0].cam_to_world, flight.trajectory.cam_to_world) < 0.005


@pytest.mark.parametrize("yaw_dps", [0, 25])
def test_a_camera_that_stays_in_place_gets_no_path_and_no_depth(yaw_dps):
    flight = Flight(**SMALL, motion=Motion(speed=0, yaw_dps=yaw_dps))
    result, _ = reconstruct(flight)
    assert not result.cam_to_world[:, :3, 3].any() and result.confidence.max() < 1e-4
    assert turn_error_deg(result.cam_to_world, flight.trajectory.cam_to_world) < 0.2


@pytest.mark.parametrize("frames", [1, 2, 3, 9])
def test_very_short_clips(frames):
    flight = Flight(**SMALL | {"fps": 5, "seconds": frames / 5}, motion=Motion(speed=30, direction=(1, 0, 1)))
    result, _ = reconstruct(flight)
    assert len(result.cam_to_world) == frames
    assert turn_error_deg(result.cam_to_world, flight.trajectory.cam_to_world) < 1


def test_overlays_and_overflows_have_no_say():
    flight = Flight(**SMALL, motion=Motion(orbit_dps=20))
    overlay = torch.arange(32).expand(18, 32) < 6

    class Spoiled(TrueMatcher):
        def match(self, pairs, coords, motion, with_damping):
            match = super().match(pairs, coords, motion, with_damping)
            match.delta[..., 9, 9], match.confidence[..., 10, 10] = torch.inf, torch.nan
            return match

        def _answer(self, *pair):
            result = super()._answer(*pair)
            result[0][..., overlay], result[1][..., overlay] = self.grid.pixels[:, overlay.flatten()], 1
            return result

    slam = Slam(Spoiled(flight, grid_of(flight)), grid_of(flight), lambda frames: frames, overlay)
    assert path_error(slam.run(flight.trajectory.time_s).cam_to_world, flight.trajectory.cam_to_world) < 0.005


def test_the_real_network_gives_the_same_poses_however_little_memory_it_has(seeded_checkpoint):
    flight, network = Flight(size=(64, 64), fps=5, seconds=0.6), load_network(seeded_checkpoint)
    results = []
    for budget in (2**30, 2**17):
        with tempfile.TemporaryFile() as scratch:
            cache = TensorCache(scratch, budget)
            slam = Slam(NetworkMatcher(network, cache), grid_of(flight), lambda frames: map(flight.frame, frames))
            results.append(slam.run(flight.trajectory.time_s).cam_to_world)
            assert sum(each.nbytes for each in cache.near.values()) <= budget
            assert scratch.seek(0, 2) <= (3 * 3 + 6) * 2**15  # three maps for each frame, and one for each edge
    assert np.isfinite(results).all() and np.abs(results[0] - np.eye(4)).max() > 1e-3
    np.testing.assert_array_equal(*results)


@pytest.mark.slow
def test_a_flight_of_over_600_keyframes():
    motion = Motion(speed=30, weave_deg=25, weave_period_s=6, yaw_dps=0.5)
    flight = Flight(1, size=(256, 144), fps=4, seconds=490, motion=motion, altitude_m=25)
    result, _ = reconstruct(flight)
    error = path_error(result.cam_to_world, flight.trajectory.cam_to_world)
    print(f"{len(result.keyframes)} keyframes, {error:.3%} of the path")
    assert len(result.keyframes) > 600 and error < 0.005


@pytest.mark.slow
def test_laps_are_tied_together():
    flight = Flight(2, size=(256, 144), fps=4, seconds=60.25, motion=Motion(speed=30, yaw_dps=12), tilt_deg=45)
    result, _ = reconstruct(flight)
    centres = result.cam_to_world[:, :3, 3]
    apart = (
        np.linalg.norm(centres[120:] - centres[:-120], axis=1).max()
        / np.linalg.norm(np.diff(centres, axis=0), axis=1).sum()
    )
    print(f"{len(result.keyframes)} keyframes, laps {apart:.3%} of the path apart")
    assert len(result.keyframes) > 50 and apart < 0.0005
