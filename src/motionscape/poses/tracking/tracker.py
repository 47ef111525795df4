"""Follows points through a shot: frame to frame for reach, and against their templates to limit drift."""

from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np

from motionscape.core.arrays import Array, Image
from motionscape.poses.tracking.corners import new_corners
from motionscape.poses.tracking.matching import (
    FEWEST_GUIDES,
    GOOD_LIKENESS,
    REACH,
    Matcher,
    Pyramid,
    flow_curvature,
    flow_field,
)
from motionscape.poses.tracking.motion_blur import Smear
from motionscape.poses.tracking.overlay import OverlayFinder
from motionscape.poses.tracking.templates import BEST_ERROR_PX, COARSEST, Templates, fitting_levels
from motionscape.poses.tracking.tracks import Tracks, gather_tracks

POINTS = 560
PATIENCE = 3  # frames that a lost point is looked for, so that it outlives a burst of blur
LEAST_WEIGHT = 0.12
MOST_DRIFT_PX = 1.0
FAST_PX = 10.0  # per frame; in faster motion, vaguer points are still worth having

STATE = np.dtype(
    [
        ("id", int),
        ("slot", int),  # of its template
        ("xy", float, 2),
        ("flow", float, 2),
        ("gradient", float, (2, 2)),  # of the flow
        ("shape", float, (2, 2)),  # from the template to the current frame
        ("whiten", float, 3),
        ("sharpness", float),  # the weight of its least certain direction
        ("age", int),  # frames in which its template has fitted
        ("unheld", int),  # frames in a row in which it has not
        ("unseen", int),  # frames in a row in which the point was not found at all
        ("drift", float),  # variance gathered while no template held it
        ("lean", float, 2),  # how far the middle of its patch has strayed from the point
        ("travel", float, 2),  # since the last look for overlays
    ]
)


@dataclass(frozen=True)
class Tracking:
    tracks: Tracks  # of the scene, without what is fixed to the frame
    step_px: Array  # per frame, how far the picture has moved since the one before
    overlay_mask: Array | None  # at half the size; None if the scene moved too little to tell


def track(frames: Iterable[Image]) -> Tracking:
    """There must be at least one frame."""
    pictures = iter(frames)
    tracker = Tracker(next(pictures))
    for grey in pictures:
        tracker.advance(grey)
    return tracker.finish()


class Tracker:
    def __init__(self, grey: Image) -> None:
        self.size = grey.shape[1], grey.shape[0]
        self.pyramid, self.templates = Pyramid(grey), Templates(POINTS)
        self.overlay = OverlayFinder(self.pyramid.levels[1])
        self.live = np.zeros(0, STATE)
        self.sightings: list[tuple[Array, Array]] = []  # per frame: ids and samples
        self.step_px, self.changes = [0.0], [0.0, 0.0]
        self.smear = Smear()
        self.next_id = self.stock = self.stocked_at = 0
        self._record()

    def advance(self, grey: Image) -> None:
        before, self.pyramid = self.pyramid, Pyramid(grey)
        change = cv2.norm(before.levels[2], self.pyramid.levels[2], cv2.NORM_L1)
        paused = change < 0.2 * min(self.changes)
        if not paused:
            self.changes = [self.changes[1], change]
        self.step_px.append(0.0)
        if len(self.live):
            self._move(before, paused)
        seen = self.live[self.live["unseen"] == 0]
        if self.overlay.update(self.pyramid.levels[1], seen["xy"], seen["travel"], seen["sharpness"]):
            self.live["travel"] = 0
        self.live = self.live[~self.overlay.touches(self.live["xy"])]
        self._record()

    def finish(self) -> Tracking:
        tracks, mask = gather_tracks(self.sightings, self.next_id, self.size), self.overlay.finish()
        return Tracking(tracks.take(~self.overlay.touches(tracks.xy(tracks.first))), np.array(self.step_px), mask)

    def _match(self, matcher: Matcher, paused: bool) -> tuple[Array, Array]:
        """By the motion so far; failing that by none, and then by descriptors."""
        live = self.live
        still = np.zeros_like(live["flow"]), np.zeros_like(live["gradient"])
        best = matcher.match(*still if paused else (live["flow"], live["gradient"]))
        proven = matcher.guides & (live["age"] > 0)
        proven = proven if proven.sum() >= 2 * FEWEST_GUIDES else matcher.guides

        def share(match: tuple[Array, Array]) -> float:
            return float((match[1][proven] > GOOD_LIKENESS).sum() / max(proven.sum(), 1))

        if share(best) < 0.5 and np.abs(live["flow"]).mean() > 2:
            best = max(best, matcher.match(*still), key=share)
        if share(best) < 0.4 and (described := matcher.described_flow()):
            best = max(best, matcher.match(*described), key=share)
        return best

    def _move(self, before: Pyramid, paused: bool) -> None:
        live, xy = self.live, self.live["xy"].copy()
        levels = self.templates.levels[live["slot"]]
        matcher = Matcher(before, self.pyramid, xy, levels, live["unseen"] == 0, live["sharpness"])
        flow, likeness = self._match(matcher, paused)
        followed, speed = matcher.guides & (likeness > GOOD_LIKENESS - 0.1), np.linalg.norm(flow, axis=1)
        around, gradient = flow, np.zeros_like(live["gradient"])
        if followed.sum() >= FEWEST_GUIDES:
            self.step_px[-1] = float(np.median(speed[followed]))
            around, gradient = matcher.field(followed, flow)
        self.smear.update(self.step_px[-1], self.pyramid)
        agrees = np.linalg.norm(flow - around, axis=1) < 1 + 0.1 * np.linalg.norm(around, axis=1)

        guess = xy + np.where(followed[:, None], flow, around)
        self._widen(before, guess)
        expected, levels = (np.eye(2) + gradient) @ live["shape"], self.templates.levels[live["slot"]]
        held_xy, shape, held_likeness = self.templates.find(self.pyramid, live["slot"], guess, expected)
        held = held_likeness > np.where(followed, np.where(agrees, 0.75, 0.9), 0.85)
        held &= np.linalg.norm(held_xy - guess, axis=1) < np.where(followed, 1 + 0.03 * speed, 3) * 1.5**levels
        held &= np.abs(shape - expected).max(axis=(1, 2)) < 0.25
        seen = held | followed & agrees & (likeness > GOOD_LIKENESS)

        live["xy"] = np.where(held[:, None], held_xy, np.where(seen[:, None], guess, xy + around))
        if (levels == COARSEST).any() and followed.sum() >= 5 * FEWEST_GUIDES:
            # A patch moves with the mean of the flow over it, which a wide one can't take for the flow at its middle.
            bend = flow_curvature(xy[followed], flow[followed], live["sharpness"][followed] + 0.02, xy)
            live["lean"] += np.einsum("nij,nijk->nk", self.templates.footprints(live["slot"], live["shape"]), bend) / 2
        live["shape"] = np.where(held[:, None, None], shape, expected)
        live["age"] += held
        live["unheld"], live["unseen"] = (live["unheld"] + 1) * ~held, (live["unseen"] + 1) * ~seen
        live["travel"] += live["xy"] - xy
        if not paused:
            live["flow"], live["gradient"] = live["xy"] - xy, gradient
        self._weed(np.where(held, held_likeness, likeness - 0.15), speed)

    def _weed(self, likeness: Array, speed: Array) -> None:
        """Weighs each point's match, renews worn templates, and drops the points that are no longer of use."""
        live = self.live
        seen, fast = live["unseen"] == 0, speed / FAST_PX
        whiten, strong, live["sharpness"] = self.templates.weigh(live["slot"], live["shape"], likeness, speed)
        live["whiten"] = whiten * seen[:, None]
        strain = np.abs(live["shape"].swapaxes(1, 2) @ live["shape"] - np.eye(2)).max(axis=(1, 2))
        room_px = self._room_px(live["xy"])
        too_wide = self.templates.too_wide(live["slot"], self.smear.px(speed), room_px)
        renew = seen & ((live["unheld"] >= 2) & (speed >= 2) | (strain > 0.7) | too_wide)
        loose = renew | seen & (live["unheld"] > 0)
        live["drift"] += loose * (BEST_ERROR_PX / np.maximum(live["sharpness"], strong / 3)) ** 2

        kept = ((live["xy"] > 4) & (live["xy"] < np.subtract(self.size, 5))).all(axis=1)
        kept &= np.where(
            seen, strong > LEAST_WEIGHT / (1 + fast), live["unseen"] <= np.minimum(PATIENCE, live["age"] // 2)
        )
        kept &= live["drift"] < MOST_DRIFT_PX**2 + fast**2
        kept &= (live["unheld"] <= PATIENCE) | (speed >= 2)  # what changes without moving is water, cloud or flicker
        oldest_in_cell = np.unique((live["xy"] // 4).astype(int) @ (1, 1 << 16), return_index=True)[1]
        kept &= np.bincount(oldest_in_cell, minlength=len(live)) > 0
        renew &= kept
        live["shape"][renew], live["unheld"][renew] = np.eye(2), 0
        levels = fitting_levels(self.pyramid, live["xy"][renew], self.smear.px(speed[renew]), room_px[renew])
        self.templates.cut(self.pyramid, live["slot"][renew], live["xy"][renew], levels)
        self.live = live[kept]

    def _widen(self, before: Pyramid, guess: Array) -> None:
        """Where blur has set in, cuts wider templates from the frame before, so that no fine one slides along it."""
        live = self.live
        smear = self.smear.px(np.linalg.norm(guess - live["xy"], axis=1)) * (live["unseen"] == 0)
        if not len(fast := np.flatnonzero(self.templates.maybe_too_fine(live["slot"], smear))):
            return
        slots, xy = live["slot"][fast], live["xy"][fast]
        room_px = np.minimum(self._room_px(xy), self._room_px(guess[fast]))
        levels = fitting_levels(self.pyramid, guess[fast], smear[fast], room_px)
        if (wider := levels > self.templates.levels[slots]).any():
            self.templates.cut(before, slots[wider], xy[wider], levels[wider])
            live["shape"][fast[wider]] = np.eye(2)

    def _room_px(self, xy: Array) -> Array:
        return np.minimum(np.minimum(xy, np.subtract(self.size, 1) - xy).min(axis=1), self.overlay.distance_px(xy))

    def _restock(self) -> None:
        level = int(self.size[0] * self.size[1] > 150_000)
        xy = new_corners(
            self.pyramid.levels[level], 2**level, self.live["xy"], self.overlay.near, POINTS - len(self.live)
        )
        born = np.zeros(len(xy), STATE)
        born["id"], born["xy"], born["shape"] = self.next_id + np.arange(len(xy)), xy, np.eye(2)
        born["slot"] = np.setdiff1d(np.arange(POINTS), self.live["slot"])[: len(xy)]
        guides = self.live[self.live["unseen"] == 0]
        if len(guides) >= FEWEST_GUIDES:
            reach = REACH * max(self.size)
            born["flow"], born["gradient"] = flow_field(guides["xy"], guides["flow"], xy, reach, guides["sharpness"])
            born["travel"] = born["flow"] * self.overlay.waited
        likeness, speed = np.full(len(born), 0.97), np.linalg.norm(born["flow"], axis=1)
        self.templates.cut(
            self.pyramid, born["slot"], xy, fitting_levels(self.pyramid, xy, self.smear.px(speed), self._room_px(xy))
        )
        born["whiten"], strong, born["sharpness"] = self.templates.weigh(born["slot"], born["shape"], likeness, speed)
        self.live = np.concatenate([self.live, born[strong > 1.5 * LEAST_WEIGHT / (1 + self.step_px[-1] / FAST_PX)]])
        self.next_id += len(xy)
        self.stock, self.stocked_at = len(self.live), len(self.sightings)

    def _record(self) -> None:
        if len(self.live) <= 0.9 * self.stock or len(self.sightings) - self.stocked_at >= 12:
            self._restock()
        samples = np.concatenate([self.live["xy"] - self.live["lean"], self.live["whiten"]], axis=1, dtype=np.float32)
        self.sightings.append((self.live["id"].astype(np.int32), samples))
