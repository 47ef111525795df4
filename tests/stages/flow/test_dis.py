import cv2
import numpy as np
import pytest

from motionscape.render.flight import Flight
from motionscape.render.motion import Motion
from motionscape.stages.flow.dis import Chain
from motionscape.stages.flow.fields import magnitude, resized, size_of
from motionscape.stages.flow.stage import mean_flow

SIZE = (480, 270)


def grey(flight, numbers):
    return [cv2.cvtColor(flight.frame(n), cv2.COLOR_RGB2GRAY) for n in numbers]


@pytest.mark.parametrize(
    "settings",
    [
        {"motion": Motion(speed=5)},
        {"motion": Motion(orbit_dps=15)},
        {"motion": Motion(speed=-50), "altitude_m": 20},
        {"motion": Motion(speed=30), "altitude_m": 14, "tilt_deg": 15},
        {"motion": Motion(roll_dps=125)},
        {"motion": Motion(yaw_dps=55)},
        {"motion": Motion(yaw_dps=30), "repeat_every": 3},
    ],
)
def test_mean_flow_is_within_five_percent_of_truth(settings):
    flight = Flight(size=SIZE, seconds=0.3, blur=0.4, **settings)
    estimate = Chain().follow(grey(flight, range(7)))
    assert mean_flow(estimate.flow) == pytest.approx(mean_flow(flight.flow(0, 6)), rel=0.05)
    assert estimate.support > 0.6


def test_an_overlay_does_not_hold_back_the_picture_behind_it():
    covered = Flight(3, SIZE, motion=Motion(speed=30), altitude_m=20, overlay=True)
    assert mean_flow(Chain().follow(grey(covered, range(7))).flow) == pytest.approx(mean_flow(covered.flow(0, 6)), 0.1)


def test_a_fast_roll_is_found_with_no_frames_in_between():
    flight = Flight(size=SIZE, motion=Motion(roll_dps=200))
    flow = resized(Chain().follow(grey(flight, (0, 6))).flow, SIZE)
    assert magnitude(flow - flight.flow(0, 6)).mean() < 0.05 * magnitude(flow).mean()


def test_a_sudden_stop_is_not_carried_over():
    frames, chain = grey(Flight(size=SIZE, motion=Motion(yaw_dps=55)), range(7)), Chain()
    chain.follow(frames)
    assert mean_flow(chain.follow([frames[-1]] * 7).flow) < 0.1


@pytest.mark.parametrize("shape", [(16, 16), (20, 900), (740, 416)])
def test_a_blank_picture_has_no_flow_and_no_support(shape):
    estimate = Chain().follow([np.full(shape, 200, np.uint8)] * 7)
    assert mean_flow(estimate.flow) < 0.01
    assert estimate.support == 0


def test_public_pairs_are_within_ten_percent_on_average(test_data):
    errors = []
    for folder in sorted((test_data / "flow").iterdir()):
        frames = [cv2.imread(str(folder / f"frame{n}.png"), cv2.IMREAD_GRAYSCALE) for n in (0, 1)]
        truth = np.load(folder / "flow.npz")
        found, true = resized(Chain().follow(frames).flow, size_of(frames[0])), truth["flow"].astype(float)
        errors.append(abs(magnitude(found)[truth["valid"]].mean() / magnitude(true)[truth["valid"]].mean() - 1))
    assert np.mean(errors) < 0.1
