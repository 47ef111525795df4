"""Timed labels: the stretches in which the camera clearly does one thing."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from motionscape.core.arrays import Array
from motionscape.motion.rates import Rates, per_second
from motionscape.timeline import Span, runs

SHORTEST_S = 0.5  # or half of a shorter range
BRIDGED_GAP_S = 0.3
CLEAR_SHARE = 0.38  # of the whole motion, so an axis counts from 22 degrees off
# The least rate, and the least amount by the end of the stretch.
MOVING = (0.002, 0.003)  # scene depths
TURNING = (1.0, 5.0)  # degrees
ZOOMING = (0.01, 0.05)  # logarithm of the focal length
CHANGING_SPEED = (0.08, 0.5)  # logarithm of the speed
SPEED_SMOOTHING_S = 1.5
ORBIT_RADII = (0.05, 2.0)  # in scene depths; the subject is often much nearer than its background


@dataclass(frozen=True)
class Label:
    name: str
    start_s: float
    end_s: float
    amount: float  # in all, in the units of its thresholds

    @property
    def seconds(self) -> float:
        return self.end_s - self.start_s


def timed_labels(rates: Rates) -> list[Label]:
    """In order of their start. Several may hold at once."""
    right, up, forward = rates.velocity.T
    yaw, pitch, roll = rates.turning.T
    clear_move = np.abs(rates.velocity.T) >= CLEAR_SHARE * rates.speed
    clear_turn = np.abs(rates.turning.T) >= CLEAR_SHARE * np.linalg.norm(rates.turning, axis=1)
    if not rates.levelled:
        # A gimbal that looks down sees level flight as forward and upward, and a climb as backward and upward.
        vertical_leads = (up * forward < 0) & (np.abs(up) > np.abs(forward))
        clear_move[1] &= vertical_leads | ~clear_move[2]
        clear_move[2] &= ~vertical_leads
        # It sees a yaw as partly a roll, and a camera that banks sees one as partly a pitch upward.
        clear_turn[2] &= (yaw * roll < 0) | ~clear_turn[0]
        clear_turn[1] &= pitch * (pitch - np.abs(yaw)) > 0

    radius = -right / np.radians(np.where(np.abs(yaw) < TURNING[0], np.inf, yaw))
    circling = (ORBIT_RADII[0] < radius) & (radius < ORBIT_RADII[1]) & (np.abs(right) > np.abs(forward))
    orbits = list(_either_way(rates, "orbit_right", "orbit_left", -yaw, circling & clear_move[0], TURNING))
    free = np.ones(len(yaw), bool)
    for orbit in orbits:
        free[slice(*np.searchsorted(rates.edges_s, [orbit.start_s, orbit.end_s]))] = False

    vertical = ("climb", "descend") if rates.levelled else ("picture_up", "picture_down")
    labels = [
        *(_label(rates, "hover", run, 0.0) for run in _stretches(rates, rates.speed < MOVING[0])),
        *_either_way(rates, "forward", "backward", forward, clear_move[2], MOVING),
        *_either_way(rates, "right", "left", right, clear_move[0] & free, MOVING),
        *orbits,
        *_either_way(rates, *vertical, up, clear_move[1], MOVING),
        *_either_way(rates, "yaw_right", "yaw_left", yaw, clear_turn[0] & free, TURNING),
        *_either_way(rates, "pitch_up", "pitch_down", pitch, clear_turn[1], TURNING),
        *_either_way(rates, "roll_right", "roll_left", roll, clear_turn[2], TURNING),
        *_either_way(rates, "zoom_in", "zoom_out", rates.zoom, True, ZOOMING),
        *_either_way(rates, "speed_up", "slow_down", _speed_growth(rates), rates.speed >= MOVING[0], CHANGING_SPEED),
    ]
    return sorted(labels, key=lambda label: label.start_s)


def _speed_growth(rates: Rates) -> Array:
    # The floor keeps a wobble at a crawl from counting as a large factor.
    floor = 0.2 * rates.world_speed.max() + 1e-12
    steps = np.diff(np.log(rates.world_speed + floor), prepend=np.log(rates.world_speed[0] + floor))
    return per_second(steps[:, None], rates.edges_s, SPEED_SMOOTHING_S)[:, 0]


def _either_way(
    rates: Rates, positive: str, negative: str, rate: Array, where: Array | bool, least: tuple[float, float]
) -> Iterator[Label]:
    step_s = rates.step_s
    for name, signed in ((positive, rate), (negative, -rate)):
        for run in _stretches(rates, where & (signed >= least[0])):
            if (amount := float(signed[run.rows] @ step_s[run.rows])) >= least[1]:
                yield _label(rates, name, run, amount)


def _stretches(rates: Rates, holds: Array) -> list[Span]:
    def seconds(run: Span) -> float:
        return rates.edges_s[run.end_frame] - rates.edges_s[run.start_frame]

    holds = holds.copy()
    for gap in runs(~holds):
        holds[gap.rows] = gap.start_frame > 0 and gap.end_frame < len(holds) and seconds(gap) < BRIDGED_GAP_S
    return [run for run in runs(holds) if seconds(run) >= min(SHORTEST_S, rates.edges_s[-1] / 2)]


def _label(rates: Rates, name: str, run: Span, amount: float) -> Label:
    return Label(name, float(rates.edges_s[run.start_frame]), float(rates.edges_s[run.end_frame]), amount)
