"""How many statements of the motion sentence are true, on rendered flights in every direction and turn.

python -m benchmarks.captions_motion [--estimated] [--show]

The truth is what each flight was told to do. By default the poses are the true ones with shake added, once with the
direction of gravity and once without. `--estimated` renders fewer flights and recovers their poses from the frames.
"""

import argparse
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import product

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from motionscape.cameras import Trajectory
from motionscape.motion import motion_sentence
from motionscape.render.flight import Flight
from motionscape.render.motion import Motion

# Each axis, with the words for its positive and its negative direction.
CLAIMS = {
    "forward": ("forward", "backward"),
    "right": ("(?:mov\\w+|quickly|slowly|and) to the right", "(?:mov\\w+|quickly|slowly|and) to the left"),
    "up": ("climb", "descend"),
    "picture_up": ("top of the frame", "bottom of the frame"),
    "orbit": ("orbit\\w+ to the right", "orbit\\w+ to the left"),
    "yaw": ("turn\\w+ (?:sharply )?right", "turn\\w+ (?:sharply )?left"),
    "pitch": ("tilt\\w+ (?:sharply )?up", "tilt\\w+ (?:sharply )?down"),
    "roll": (" clockwise", "counterclockwise"),
    "zoom": ("zoom\\w+ in", "zoom\\w+ out"),
    "speed": ("speed\\w+ up", "slow(?:s|ing) down"),
    "hover": ("hover", "drifts"),
}
TURNS = [
    {},
    *({axis: sign * rate} for axis, rate in (("yaw_dps", 20), ("pitch_dps", 6), ("roll_dps", 15)) for sign in (1, -1)),
]
TILTS_DEG = (10, 30, 55, 90)


def flights(
    directions: list[tuple[int, ...]], tilts_deg: tuple[int, ...], turns: list[dict[str, int]]
) -> Iterator[Flight]:
    for tilt in tilts_deg:
        motions = [
            Motion(speed=20 * any(way), direction=way if any(way) else (0, 0, 1), **turn)  # type: ignore[arg-type]
            for way, turn in product(directions, turns)
            if tilt < 70 or "roll_dps" not in turn  # looking straight down, a roll is a yaw
        ]
        motions += [Motion(speed=4, acceleration=12), Motion(speed=40, acceleration=-12)]
        motions += [Motion(orbit_dps=sign * 12, orbit_radius_m=60) for sign in (1, -1) if tilt < 70]
        base = Flight(size=(384, 216), fps=15, tilt_deg=tilt)
        yield from (replace(base, seed=seed, motion=motion) for seed, motion in enumerate(motions))
        yield from (replace(base, motion=Motion(speed=speed), zoom=zoom) for speed, zoom in ((0, 1.5), (20, 0.7)))


def truth(flight: Flight, knows_up: bool) -> dict[str, int]:
    """Each axis's sign. Without gravity the axes are the picture's, as they stand halfway through."""
    motion = flight.motion
    assert isinstance(motion, Motion)
    move = np.array(
        (motion.orbit_dps, 0, 0) if motion.orbit_dps else np.multiply(motion.direction, motion.speed), float
    )
    yaw, pitch, roll = motion.yaw_dps - motion.orbit_dps, motion.pitch_dps, motion.roll_dps
    if not knows_up:
        angles = np.array([pitch, roll]) * flight.seconds / 2 - [flight.tilt_deg, 0]
        to_camera = Rotation.from_euler("XZ", angles, degrees=True).inv()
        move = to_camera.apply(move * [1, -1, 1]) * [1, -1, 1]
        pitch, yaw, roll = to_camera.apply([pitch, yaw, 0]) + np.array([0, 0, roll])
    axes = ("right", "up" if knows_up else "picture_up", "forward", "yaw", "pitch", "roll")
    shares = [np.divide(each, np.linalg.norm(each) or 1) for each in (move, (yaw, pitch, roll))]
    values = dict(zip(axes, np.concatenate(shares), strict=True))
    # Flying sideways while turning the other way is an orbit, whatever it was called.
    values["orbit"] = values["right"] * (values["right"] * (motion.yaw_dps - motion.orbit_dps) < -1)
    values |= {"zoom": flight.zoom - 1, "speed": motion.acceleration, "hover": float(not move.any())}
    return {axis: int(np.sign(value)) * (abs(value) > 0.15) for axis, value in values.items()}


def grade(sentence: str, true: dict[str, int]) -> Counter[str]:
    said = {
        (axis, sign)
        for axis, patterns in CLAIMS.items()
        for sign, pattern in zip((1, -1), patterns, strict=True)
        if re.search(pattern, sentence)
    }
    verdicts = {1: "right", 0: "wrong", -1: "opposite"}
    counts = Counter(verdicts[int(sign * true.get(axis, 0))] for axis, sign in said)
    named = {axis for axis, _ in said}
    named |= {"right", "yaw"} if "orbit" in named else {"orbit"}
    counts["unsaid"] = sum(bool(sign) and axis not in named for axis, sign in true.items())
    return counts


def shaken(flight: Flight) -> Trajectory:
    """The true poses, each off by about 0.2 degrees and 2 cm."""
    poses, random = flight.trajectory.cam_to_world.copy(), np.random.default_rng(flight.seed)
    poses[:, :3, :3] @= Rotation.from_rotvec(random.normal(0, 0.12, (len(poses), 3)), degrees=True).as_matrix()
    poses[:, :3, 3] += random.normal(0, 0.012, (len(poses), 3))
    return replace(flight.trajectory, cam_to_world=poses).normalised()


def from_true_poses(
    directions: list[tuple[int, ...]], tilts_deg: tuple[int, ...]
) -> Iterator[tuple[Flight, Trajectory]]:
    for flight in flights(directions, tilts_deg, TURNS):
        trajectory = shaken(flight)
        yield from ((flight, trajectory), (flight, replace(trajectory, up=None)))


def from_frames() -> Iterator[tuple[Flight, Trajectory]]:
    """Each direction alone and each turn in forward flight, then the odd ones. Those without poses are named."""
    from motionscape.poses.recover import recover_trajectory

    axes = [way for way in product((-1, 0, 1), repeat=3) if np.abs(way).sum() == 1 and way != (0, 0, 1)]
    plain = [flight for flight in flights(axes, (20,), [{}]) if flight.zoom == 1]
    for flight in [*plain, *flights([(0, 0, 1), (0, 0, 0)], (30,), TURNS)]:
        frames = (cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY) for frame in flight.frames())
        recovery = recover_trajectory(frames, np.arange(len(flight)) / flight.fps)
        if recovery.trajectory:
            yield flight, recovery.trajectory
        else:
            print(f"{_name(flight)}: no poses ({recovery.reason})")


def _name(flight: Flight) -> str:
    changed = {name: value for name, value in vars(flight.motion).items() if value != getattr(Motion, name)}
    return f"{changed}, tilt {flight.tilt_deg}, zoom {flight.zoom}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--estimated", action="store_true")
    parser.add_argument("--show", action="store_true", help="print every sentence, not only the faulty ones")
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    totals: dict[bool, Counter[str]] = {True: Counter(), False: Counter()}
    cases = from_frames() if arguments.estimated else from_true_poses(list(product((-1, 0, 1), repeat=3)), TILTS_DEG)
    for flight, trajectory in cases:
        sentence, knows_up = motion_sentence(trajectory), trajectory.up is not None
        counts = grade(sentence, truth(flight, knows_up))
        totals[knows_up].update(counts, flights=1)
        if arguments.show or counts["wrong"] or counts["opposite"]:
            print(f"{_name(flight)}, up {knows_up}: {sentence} {dict(+counts)}")
    for knows_up, counts in totals.items():
        if said := counts["right"] + counts["wrong"] + counts["opposite"]:
            print(
                f"Up {'known' if knows_up else 'unknown'}: {counts['flights']} flights, {said} statements, "
                f"{counts['right'] / said:.1%} right, {counts['opposite']} opposite; {counts['unsaid']} left unsaid"
            )


if __name__ == "__main__":
    main()
