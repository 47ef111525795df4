"""Time and memory of the default pose back end on one long shot: a rendered flight, played to and fro."""

import argparse
import resource

import cv2
import numpy as np

from benchmarks.timing import measured
from motionscape.poses.recover import build_solution
from motionscape.poses.solver.solve import solve
from motionscape.poses.tracking.tracked_shot import TrackedShot
from motionscape.render.flight import Flight
from motionscape.render.motion import Motion


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=10)
    frames = round(parser.parse_args().minutes * 60 * 30)
    cv2.setNumThreads(1)
    flight = Flight(4, seconds=8, motion=Motion(25, weave_deg=25), altitude_m=25)
    pictures = [cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY) for frame in flight.frames()]
    shown = np.abs((np.arange(frames) + len(flight) - 1) % (2 * len(flight) - 2) - len(flight) + 1)
    with measured() as tracking:
        shot = TrackedShot.of((pictures[number] for number in shown), np.arange(frames) / 30)
    with measured() as solving:
        solution = build_solution(shot, solve(shot, None), "tracks")
    print(f"{frames} frames in {len(solution.pieces)} pieces")
    print(f"CPU-ms per frame: {1e3 * tracking.cpu_s / frames:.1f} tracking, {1e3 * solving.cpu_s / frames:.1f} solving")
    print(f"peak memory {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.2f} GB (bar 2 for 10 minutes)")


if __name__ == "__main__":
    main()
