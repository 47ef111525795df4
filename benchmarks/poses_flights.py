"""The default pose back end and the gate on rendered flights: fast ones, round trips, and processed video."""

import argparse
import tempfile
from dataclasses import replace
from pathlib import Path

import av
import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from benchmarks.accuracy import pose_errors
from motionscape.cameras import Lens
from motionscape.config.pose import GateSettings
from motionscape.core.arrays import Array
from motionscape.poses.gate.decision import apply_gate
from motionscape.poses.recover import build_solution
from motionscape.poses.solver.solve import solve
from motionscape.poses.tracking.tracked_shot import TrackedShot
from motionscape.render.flight import Flight
from motionscape.render.motion import Motion
from motionscape.timeline import Timeline

FPS = 30


def fisheye(fov_deg: float) -> Lens:
    return Lens.from_fov((640, 360), fov_deg, "opencv_fisheye")


def flick(axis: str, degrees: float, peak_dps: float = 360, speed: float = 25, growth: float = 0) -> Array:
    """Three seconds with one turn in the middle, which the path follows. The speed gains `growth` of it a second."""
    time_s = np.arange(3 * FPS) / FPS
    done = np.clip((time_s - 1.5) / (2 * abs(degrees) / peak_dps) + 0.5, 0, 1)
    turns = Rotation.from_euler(axis, degrees * (done - np.sin(2 * np.pi * done) / (2 * np.pi))[:, None], degrees=True)
    level = Rotation.from_euler("x", 20, degrees=True)  # the first camera looks down by this much
    poses = np.tile(np.eye(4), (len(time_s), 1, 1))
    poses[:, :3, :3] = (level * turns * level.inv()).as_matrix()
    poses[:, :3, 3] = np.cumsum(
        (level * turns).apply(np.outer(speed * (1 + growth * (time_s - 1.5)), (0, 0, 1 / FPS))), axis=0
    )
    return poses


def racing(seed: int, motion: Motion | Array, lens: float | Lens, there_and_back: bool = False) -> Flight:
    known = lens if isinstance(lens, Lens) else Lens.from_fov((640, 360), lens)
    seconds = 6 if there_and_back else 3
    return Flight(
        seed,
        seconds=seconds,
        motion=motion,
        lens=known,
        altitude_m=25,
        blur=0.5,
        overlay=True,
        there_and_back=there_and_back,
    )


FAST = {
    "rolling at 360°/s, 60° lens": racing(1, Motion(30, roll_dps=360), 60),
    "rolling at 360°/s, 150° fisheye": racing(21, Motion(30, roll_dps=360), fisheye(150)),
    "yaw of 90° at up to 360°/s, 60° lens": racing(22, flick("y", 90), 60),
    "yaw of 180° at up to 360°/s, 90° lens": racing(23, flick("y", -180), 90),
    "dive of 60° at up to 360°/s, 120° fisheye": racing(24, flick("x", -60), fisheye(120)),
    "weaving, 120° fisheye": racing(4, Motion(30, weave_deg=40, weave_period_s=2), fisheye(120)),
    "weaving and rolling, 150° rectilinear": racing(5, Motion(25, weave_deg=25, roll_dps=90), 150),
    "spinning at 360°/s, 150° fisheye": racing(2, Motion(30, yaw_dps=360), fisheye(150)),
    "spinning at 360°/s, 90° lens": racing(3, Motion(30, yaw_dps=360), 90),
    "spinning at 360°/s, 60° lens": racing(13, Motion(30, yaw_dps=360), 60),
    "there and back, weaving": racing(25, Motion(25, weave_deg=30), fisheye(130), there_and_back=True),
    "there and back, rolling over a lake": racing(26, Motion(25, yaw_dps=40, roll_dps=180), 80, there_and_back=True),
}
PROCESSED = {
    "hover": Flight(7, motion=Motion(0), overlay=True),
    "pan": Flight(8, motion=Motion(0, yaw_dps=30)),
    "sliding, looking down": Flight(18, motion=Motion(3, (1, 0, 1)), altitude_m=100, tilt_deg=90),
    "slow and high": Flight(17, motion=Motion(1.5), altitude_m=100),
    "zoom, hovering": Flight(9, motion=Motion(0), zoom=1.5),
    "zoom, panning": Flight(19, motion=Motion(0, yaw_dps=10), zoom=1.3),
    "zoom, flying forward": Flight(10, motion=Motion(15), zoom=1.5),
    "slight zoom, flying forward": Flight(27, motion=Motion(15), zoom=1.15),
    "slight zoom, flying sideways": Flight(20, motion=Motion(8, (1, 0, 0)), zoom=1.15),
    "moving crop": Flight(11, motion=Motion(20, weave_deg=10), crop_drift=0.03, fov_deg=100),
    "stretched": Flight(12, motion=Motion(25, weave_deg=25), stretch=1, lens=fisheye(120), altitude_m=25),
    "rolling shutter": Flight(14, motion=Motion(25, weave_deg=30, weave_period_s=2), rolling_shutter=0.8),
    "repeated frames": Flight(15, motion=Motion(20, yaw_dps=15), repeat_every=5),
    "speed ramp": Flight(16, motion=Motion(12, yaw_dps=8), speed_ramp=(1.5, 3)),
}


def random_flight(seed: int) -> tuple[str, Flight]:
    """Fast, blurred and under an overlay, with any lens from 60° to 150°. Some fly there and back."""
    rng = np.random.default_rng(seed)
    fov_deg, rate_dps = rng.uniform(60, 150), rng.uniform(180, 360) * rng.choice((-1, 1))
    speed, growth = rng.uniform(15, 30), rng.uniform(-0.15, 0.15)
    steady = Motion(speed, acceleration=speed * growth)
    motions: dict[str, Motion | Array] = {
        "roll": replace(steady, roll_dps=rate_dps, weave_deg=10),
        "sudden yaw": flick("y", rate_dps / 2, rng.uniform(250, 360), speed, growth),
        "weave": replace(steady, weave_deg=rng.uniform(20, 60), weave_period_s=rng.uniform(1.5, 3)),
        "sudden dive": flick("x", -rng.uniform(30, 80), rng.uniform(250, 360), speed, growth),
        "circles": replace(steady, yaw_dps=rate_dps),
    }
    name = list(motions)[seed % len(motions)]
    returns = seed % 3 == 0 and isinstance(motions[name], Motion)
    flight = racing(seed, motions[name], fisheye(fov_deg) if fov_deg > rng.uniform(100, 140) else fov_deg, returns)
    return f"{seed}: {name}{', there and back' * returns}, {fov_deg:.0f}° lens", flight


def track_flight(flight: Flight) -> TrackedShot:
    """After H.264 compression."""
    with tempfile.TemporaryDirectory() as folder, av.open(flight.write(Path(folder, "flight.mp4"), crf=20)) as video:
        frames = (np.asarray(frame.to_ndarray(format="gray"), np.uint8) for frame in video.decode(video=0))
        return TrackedShot.of(frames, np.arange(len(flight)) / flight.fps)


def describe(flight: Flight, shot: TrackedShot) -> str:
    solution, truth = build_solution(shot, solve(shot, None), "tracks"), flight.trajectory
    timeline = Timeline(np.arange(len(flight) + 1) / flight.fps)
    parts, rejected = apply_gate(solution, timeline.whole, timeline, GateSettings(), 2.0)
    words = [f"{sum(len(part.span) for part in parts) / len(flight):4.0%} kept"]
    for part in parts:
        trajectory, true_poses = part.trajectory(solution).normalised(), truth.cam_to_world[part.span.rows]
        centres = trajectory.cam_to_world[:, :3, 3]
        path = np.linalg.norm(np.diff(centres, axis=0), axis=1).sum()
        if np.ptp(true_poses[:, :3, 3], axis=0).any():
            words.append(f"ATE {pose_errors(trajectory.cam_to_world, true_poses, flight.fps).ate_percent:.2f}%")
        else:
            words.append(f"path {path:.3f} depths")
        if flight.there_and_back and len(part.span) == len(flight):
            words.append(f"ends {np.linalg.norm(centres[-1]) / path:.2%} from its start")
        focal_error = trajectory.intrinsics[0, 0] / truth.intrinsics[0, 0] - 1
        words.append(f"focal {focal_error:+.1%}" if part.piece.focal_determined else "focal undetermined")
    return ", ".join(words + sorted({reason for _, reason in rejected}))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--random", type=int, metavar="N", help="fly N random fast flights instead")
    parser.add_argument("--seed", type=int, default=1000, help="of the first random flight")
    args = parser.parse_args()
    flights = dict(map(random_flight, range(args.seed, args.seed + args.random))) if args.random else FAST | PROCESSED
    cv2.setNumThreads(1)
    for name, flight in flights.items():
        print(f"{name:44}{describe(flight, track_flight(flight))}", flush=True)


if __name__ == "__main__":
    main()
