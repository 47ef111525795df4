"""Scale drift in rendered flights like real FPV: low and fast, with a long shutter, few frames and few bits."""

import argparse
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import av
import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from benchmarks.accuracy import ate_percent, speed_ratio
from motionscape.cameras import Lens
from motionscape.config.pose import GateSettings
from motionscape.core.arrays import Array
from motionscape.poses.gate.decision import apply_gate
from motionscape.poses.recover import build_solution
from motionscape.poses.solver.solve import solve
from motionscape.poses.tracking.tracked_shot import TrackedShot
from motionscape.render.flight import Flight
from motionscape.timeline import Timeline
from motionscape.video.writer import write_video

SIZE, SECONDS = (640, 360), 8


@dataclass(frozen=True)
class LowFlight:
    flight: Flight
    brightness: float  # a shaded slope has little contrast, and an encoder spends few bits on it
    crf: int

    def write(self, path: Path) -> Path:
        frames = (cv2.convertScaleAbs(frame, alpha=self.brightness) for frame in self.flight.frames())
        write_video(path, frames, self.flight.fps, self.crf)
        return path


def low_flight(seed: int) -> LowFlight:
    """The speed swings by about a quarter, so that no prior can guess it."""
    rng = np.random.default_rng(seed)
    fps, fov_deg, altitude_m = float(rng.choice((15, 24, 30))), rng.uniform(85, 130), rng.uniform(3, 7)
    time_s, tilt_deg = np.arange(SECONDS * fps) / fps, rng.uniform(0, 15)

    def wander(size: float) -> Array:
        periods_s, phases = rng.uniform(3, 10, (3, 1)), rng.uniform(0, 2 * np.pi, (3, 1))
        return size * np.sin(2 * np.pi * time_s / periods_s + phases).sum(axis=0) / np.sqrt(1.5)

    speed, yaw_dps = altitude_m * rng.uniform(5, 10) * np.exp(wander(0.12)), wander(rng.uniform(5, 30))
    heading = Rotation.from_euler("y", np.cumsum(yaw_dps)[:, None] / fps, degrees=True)
    attitude = np.column_stack([wander(4), wander(3) - tilt_deg, 0.7 * yaw_dps])
    poses = np.tile(np.eye(4), (len(time_s), 1, 1))
    poses[:, :3, :3] = (
        heading * Rotation.from_euler("YXZ", attitude - attitude[0] * (0, 0, 1), degrees=True)
    ).as_matrix()
    poses[:, :3, 3] = np.cumsum(heading.apply(np.outer(speed / fps, (0, 0, 1))), axis=0)
    flight = Flight(
        seed,
        SIZE,
        fps,
        motion=poses,
        altitude_m=altitude_m,
        follows_ground=True,
        tilt_deg=-attitude[0, 1],
        lens=Lens.from_fov(SIZE, fov_deg, "opencv_fisheye" if fov_deg > 105 else "pinhole"),
        blur=rng.uniform(0.3, 0.6),
        bare=rng.random() < 0.6,
        rolling_shutter=rng.uniform(0, 0.8) * (rng.random() < 0.4),
    )
    return LowFlight(flight, rng.uniform(0.5, 1), int(rng.integers(24, 33)))


class ClipErrors(NamedTuple):
    frames: int
    ate_percent: float
    speed_ratio: float
    unit_ratio: float  # between the length of the published path and that of the true one, both in scene depths
    uncertainty: float  # as published


def fly(low: LowFlight) -> list[ClipErrors]:
    flight = low.flight
    with tempfile.TemporaryDirectory() as folder, av.open(low.write(Path(folder, "flight.mp4"))) as video:
        frames = (np.asarray(frame.to_ndarray(format="gray"), np.uint8) for frame in video.decode(video=0))
        shot = TrackedShot.of(frames, flight.trajectory.time_s)
    solution, timeline = (
        build_solution(shot, solve(shot, None), "tracks"),
        Timeline(np.arange(len(flight) + 1) / flight.fps),
    )
    clips = []
    for part in apply_gate(solution, timeline.whole, timeline, GateSettings(), 2.0)[0]:
        ours, truth = (
            each.normalised().cam_to_world
            for each in (part.trajectory(solution), flight.trajectory.take(part.span.rows))
        )
        shorter, longer = sorted(
            np.linalg.norm(np.diff(poses[:, :3, 3], axis=0), axis=1).sum() for poses in (ours, truth)
        )
        errors = ate_percent(ours, truth), speed_ratio(ours, truth, flight.fps), longer / shorter
        clips.append(ClipErrors(len(ours), *errors, part.scale_uncertainty))
    return clips


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--flights", type=int, default=20)
    parser.add_argument("--seed", type=int, default=2000, help="of the first flight")
    args = parser.parse_args()
    cv2.setNumThreads(1)
    clips, coverage = [], []
    for seed in range(args.seed, args.seed + args.flights):
        own = fly(low := low_flight(seed))
        clips += own
        coverage.append(sum(clip.frames for clip in own) / len(low.flight))
        words = ("{} frames, ATE {:.2f}%, speed {:.3f}, unit {:.2f}, uncertainty {:.2f}".format(*clip) for clip in own)
        print(f"{seed}: {coverage[-1]:4.0%} kept;", "; ".join(words), flush=True)
    _, ate, speed, unit, uncertainty = np.array(clips).T
    print(f"{np.mean(coverage):.0%} of frames published (bar 90%), in {len(clips)} clips")
    print(f"{((speed > 1.1) | (ate > 0.5)).sum()} clips have a speed ratio over 1.10 or an ATE over 0.5% (bar 0)")
    for name, values in (("ATE %", ate), ("speed ratio", speed), ("unit ratio", unit)):
        print(f"{name}: median {np.median(values):.3f}, worst {values.max():.3f}")
    print(f"the drift is within the published uncertainty in {(speed - 1 <= uncertainty).sum()} clips")


if __name__ == "__main__":
    main()
