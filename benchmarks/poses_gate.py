"""The share of damaged trajectories that the gate rejects, on rendered flights that the default back end solved."""

from collections import Counter

import cv2
import numpy as np

from benchmarks.poses_damage import DAMAGES, Truth, outcome
from benchmarks.poses_flights import fisheye, track_flight
from motionscape.poses.solver.solve import solve
from motionscape.render.flight import Flight
from motionscape.render.motion import Motion

TRIALS = 25  # of each kind of damage on each flight
FLIGHTS = {
    "slow drift": Flight(31, seconds=5, motion=Motion(3, (1, 0, 2), yaw_dps=1), altitude_m=90),
    "forward": Flight(32, seconds=4, motion=Motion(15, acceleration=2), overlay=True),
    "orbit": Flight(33, seconds=4, motion=Motion(orbit_dps=12), fov_deg=60),
    "sideways, looking down": Flight(34, seconds=4, motion=Motion(10, (1, 0, 0), weave_deg=4), tilt_deg=80),
    "climbing away": Flight(35, seconds=4, motion=Motion(10, (0, 1, -1), pitch_dps=-4)),
    "racing": Flight(36, seconds=4, motion=Motion(30, weave_deg=35), lens=fisheye(130), altitude_m=18, blur=0.5),
    "rolling": Flight(37, seconds=3, motion=Motion(25, roll_dps=200, weave_deg=10), fov_deg=100, blur=0.3),
}


def truth_of(flight: Flight) -> Truth:
    observations = []
    for middle in np.linspace(0, len(flight) - 1, 12)[1:-1].astype(int):
        points, _ = flight.points(middle)
        for seconds in (2, 1, 0.5, 0.25, 0.12):
            frames = np.clip(
                middle + np.round(np.array([0, -1, 1]) * seconds * flight.fps).astype(int), 0, len(flight) - 1
            )
            pixels = np.array([flight.project(points, frame) for frame in frames])
            if (inside := ((pixels > 0) & (pixels < flight.size)).all(axis=(0, 2))).sum() >= 60:
                observations.append((frames, pixels[:, inside]))
                break
    return Truth(flight.trajectory.cam_to_world, flight.fps, observations)


def main() -> None:
    cv2.setNumThreads(1)
    counts = {damage: Counter[str]() for damage in DAMAGES}
    for name, flight in FLIGHTS.items():
        shot, truth, rng = track_flight(flight), truth_of(flight), np.random.default_rng(flight.seed)
        (estimate,) = solve(shot, None)
        print(f"{name}: undamaged, it is {outcome(shot, estimate, truth)}")
        for damage, count in counts.items():
            count.update(outcome(shot, damage(estimate, rng), truth) for _ in range(TRIALS))
    for damage, count in counts.items():
        print(f"{damage.__name__:16}", *(f"{word} {count[word]:4}" for word in ("caught", "missed", "harmless")))
    total = sum(counts.values(), Counter[str]())
    print(f"caught {total['caught'] / (total['caught'] + total['missed']):.1%} of those that matter (bar 99%)")


if __name__ == "__main__":
    main()
