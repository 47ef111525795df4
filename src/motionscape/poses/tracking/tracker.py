"""A KLT tracker: Lucas-Kanade from frame to frame, then affine alignment with a template to limit drift."""

from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np

from motionscape.core.arrays import Array, Image
from motionscape.poses.tracking.corners import detect_corners
from motionscape.poses.tracking.matching import (
    GOOD_NCC,
    MIN_NEIGHBOURS,
    NEIGHBOURHOOD,
    Matcher,
    Pyramid,
    flow_curvature,
    flow_field,
)
from motionscape.poses.tracking.motion_blur import MotionBlur
from motionscape.poses.tracking.overlay import OverlayFinder
from motionscape.poses.tracking.templates import CORNER_SIGMA_PX, MAX_TEMPLATE_LEVEL, Templates, choose_levels
from motionscape.poses.tracking.tracks import Tracks, gather_tracks

MAX_POINTS = 560
MAX_MISSED_FRAMES = 3  # frames that a lost point is looked for, so that it outlives a burst of blur
MIN_WEIGHT = 0.12
MAX_DRIFT_PX = 1.0
FAST_PX = 10.0  # per frame; in faster motion, less certain points are still worth having
MAX_STRAIN = 0.7  # largest entry of AᵀA - I, for a template's affine warp A
MAX_WARP_SURPRISE = 0.25  # largest entry of the warp less its prediction
PAUSE_RATIO = 0.2  # of the recent frame differences; a frame that differs less is a repeat
REDETECT_SHARE, REDETECT_FRAMES = 0.9, 12  # corners are detected once this share is left, or after this long

STATE = np.dtype(
    [
        ("id", int),
        ("slot", int),  # of its template
        ("xy", float, 2),
        ("flow", float, 2),
        ("gradient", float, (2, 2)),  # of the flow
        ("warp", float, (2, 2)),  # from the template to the current frame
        ("sqrt_info", float, 3),
        ("weight", float),  # the weight of its least certain direction
        ("age", int),  # frames in which its template has fitted
        ("unaligned", int),  # frames in a row in which it has not
        ("unseen", int),  # frames in a row in which the point was not found at all
        ("drift", float),  # variance in px² gathered while its template did not align
        ("bias", float, 2),  # of its patch's centre from the point, caused by the flow's curvature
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
        self.pyramid, self.templates = Pyramid(grey), Templates(MAX_POINTS)
        self.overlay = OverlayFinder(self.pyramid.levels[1])
        self.live = np.zeros(0, STATE)
        self.observations: list[tuple[Array, Array]] = []  # per frame: ids and samples
        self.step_px, self.changes = [0.0], [0.0, 0.0]
        self.blur = MotionBlur()
        self.next_id = self.detected = self.detected_at = 0
        self._record()

    def advance(self, grey: Image) -> None:
        before, self.pyramid = self.pyramid, Pyramid(grey)
        change = cv2.norm(before.levels[2], self.pyramid.levels[2], cv2.NORM_L1)
        paused = change < PAUSE_RATIO * min(self.changes)
        if not paused:
            self.changes = [self.changes[1], change]
        self.step_px.append(0.0)
        if len(self.live):
            self._track(before, paused)
        seen = self.live[self.live["unseen"] == 0]
        if self.overlay.update(self.pyramid.levels[1], seen["xy"], seen["travel"], seen["weight"]):
            self.live["travel"] = 0
        self.live = self.live[~self.overlay.touches(self.live["xy"])]
        self._record()

    def finish(self) -> Tracking:
        tracks, mask = gather_tracks(self.observations, self.next_id, self.size), self.overlay.finish()
        return Tracking(tracks.take(~self.overlay.touches(tracks.xy(tracks.first))), np.array(self.step_px), mask)

    def _match(self, matcher: Matcher, paused: bool) -> tuple[Array, Array]:
        """By the motion so far; failing that by none, and then by descriptors."""
        live = self.live
        still = np.zeros_like(live["flow"]), np.zeros_like(live["gradient"])
        best = matcher.match(*still if paused else (live["flow"], live["gradient"]))
        proven = matcher.active & (live["age"] > 0)
        proven = proven if proven.sum() >= 2 * MIN_NEIGHBOURS else matcher.active

        def share(match: tuple[Array, Array]) -> float:
            return float((match[1][proven] > GOOD_NCC).sum() / max(proven.sum(), 1))

        if share(best) < 0.5 and np.abs(live["flow"]).mean() > 2:
            best = max(best, matcher.match(*still), key=share)
        if share(best) < 0.4 and (from_orb := matcher.orb_flow()):
            best = max(best, matcher.match(*from_orb), key=share)
        return best

    def _track(self, before: Pyramid, paused: bool) -> None:
        live, xy = self.live, self.live["xy"].copy()
        levels = self.templates.levels[live["slot"]]
        matcher = Matcher(before, self.pyramid, xy, levels, live["unseen"] == 0, live["weight"])
        flow, ncc = self._match(matcher, paused)
        tracked, speed = matcher.active & (ncc > GOOD_NCC - 0.1), np.linalg.norm(flow, axis=1)
        neighbour_flow, gradient = flow, np.zeros_like(live["gradient"])
        if tracked.sum() >= MIN_NEIGHBOURS:
            self.step_px[-1] = float(np.median(speed[tracked]))
            neighbour_flow, gradient = matcher.field(tracked, flow)
        self.blur.update(self.step_px[-1], self.pyramid)
        agrees = np.linalg.norm(flow - neighbour_flow, axis=1) < 1 + 0.1 * np.linalg.norm(neighbour_flow, axis=1)

        guess = xy + np.where(tracked[:, None], flow, neighbour_flow)
        self._coarsen_templates(before, guess)
        expected, levels = (np.eye(2) + gradient) @ live["warp"], self.templates.levels[live["slot"]]
        aligned_xy, shape, template_ncc = self.templates.align(self.pyramid, live["slot"], guess, expected)
        aligned = template_ncc > np.where(tracked, np.where(agrees, 0.75, 0.9), 0.85)
        aligned &= np.linalg.norm(aligned_xy - guess, axis=1) < np.where(tracked, 1 + 0.03 * speed, 3) * 1.5**levels
        aligned &= np.abs(shape - expected).max(axis=(1, 2)) < MAX_WARP_SURPRISE
        seen = aligned | tracked & agrees & (ncc > GOOD_NCC)

        live["xy"] = np.where(aligned[:, None], aligned_xy, np.where(seen[:, None], guess, xy + neighbour_flow))
        if (levels == MAX_TEMPLATE_LEVEL).any() and tracked.sum() >= 5 * MIN_NEIGHBOURS:
            # A patch moves with the mean of the flow over it, which a wide one can't take for the flow at its middle.
            curvature = flow_curvature(xy[tracked], flow[tracked], live["weight"][tracked] + 0.02, xy)
            live["bias"] += (
                np.einsum("nij,nijk->nk", self.templates.footprints(live["slot"], live["warp"]), curvature) / 2
            )
        live["warp"] = np.where(aligned[:, None, None], shape, expected)
        live["age"] += aligned
        live["unaligned"], live["unseen"] = (live["unaligned"] + 1) * ~aligned, (live["unseen"] + 1) * ~seen
        live["travel"] += live["xy"] - xy
        if not paused:
            live["flow"], live["gradient"] = live["xy"] - xy, gradient
        self._prune(np.where(aligned, template_ncc, ncc - 0.15), speed)

    def _prune(self, ncc: Array, speed: Array) -> None:
        """Weighs each match, replaces outdated templates, and ends the tracks that are no longer of use."""
        live = self.live
        seen, fast = live["unseen"] == 0, speed / FAST_PX
        sqrt_info, strong, live["weight"] = self.templates.weigh(live["slot"], live["warp"], ncc, speed)
        live["sqrt_info"] = sqrt_info * seen[:, None]
        strain = np.abs(live["warp"].swapaxes(1, 2) @ live["warp"] - np.eye(2)).max(axis=(1, 2))
        room_px = self._room_px(live["xy"])
        too_wide = self.templates.too_wide(live["slot"], self.blur.px(speed), room_px)
        renew = seen & ((live["unaligned"] >= 2) & (speed >= 2) | (strain > MAX_STRAIN) | too_wide)
        loose = renew | seen & (live["unaligned"] > 0)
        live["drift"] += loose * (CORNER_SIGMA_PX / np.maximum(live["weight"], strong / 3)) ** 2

        kept = ((live["xy"] > 4) & (live["xy"] < np.subtract(self.size, 5))).all(axis=1)
        kept &= np.where(
            seen, strong > MIN_WEIGHT / (1 + fast), live["unseen"] <= np.minimum(MAX_MISSED_FRAMES, live["age"] // 2)
        )
        kept &= live["drift"] < MAX_DRIFT_PX**2 + fast**2
        kept &= (live["unaligned"] <= MAX_MISSED_FRAMES) | (
            speed >= 2
        )  # what changes without moving is water, cloud or flicker
        oldest_in_cell = np.unique((live["xy"] // 4).astype(int) @ (1, 1 << 16), return_index=True)[1]
        kept &= np.bincount(oldest_in_cell, minlength=len(live)) > 0
        renew &= kept
        live["warp"][renew], live["unaligned"][renew] = np.eye(2), 0
        levels = choose_levels(self.pyramid, live["xy"][renew], self.blur.px(speed[renew]), room_px[renew])
        self.templates.extract(self.pyramid, live["slot"][renew], live["xy"][renew], levels)
        self.live = live[kept]

    def _coarsen_templates(self, before: Pyramid, guess: Array) -> None:
        """Where blur has set in, cuts wider templates from the frame before, so that no fine one slides along it."""
        live = self.live
        blur = self.blur.px(np.linalg.norm(guess - live["xy"], axis=1)) * (live["unseen"] == 0)
        if not len(fast := np.flatnonzero(self.templates.maybe_too_fine(live["slot"], blur))):
            return
        slots, xy = live["slot"][fast], live["xy"][fast]
        room_px = np.minimum(self._room_px(xy), self._room_px(guess[fast]))
        levels = choose_levels(self.pyramid, guess[fast], blur[fast], room_px)
        if (wider := levels > self.templates.levels[slots]).any():
            self.templates.extract(before, slots[wider], xy[wider], levels[wider])
            live["warp"][fast[wider]] = np.eye(2)

    def _room_px(self, xy: Array) -> Array:
        return np.minimum(np.minimum(xy, np.subtract(self.size, 1) - xy).min(axis=1), self.overlay.distance_px(xy))

    def _replenish(self) -> None:
        level = int(self.size[0] * self.size[1] > 150_000)
        xy = detect_corners(
            self.pyramid.levels[level], 2**level, self.live["xy"], self.overlay.near, MAX_POINTS - len(self.live)
        )
        new = np.zeros(len(xy), STATE)
        new["id"], new["xy"], new["warp"] = self.next_id + np.arange(len(xy)), xy, np.eye(2)
        new["slot"] = np.setdiff1d(np.arange(MAX_POINTS), self.live["slot"])[: len(xy)]
        active = self.live[self.live["unseen"] == 0]
        if len(active) >= MIN_NEIGHBOURS:
            reach = NEIGHBOURHOOD * max(self.size)
            new["flow"], new["gradient"] = flow_field(active["xy"], active["flow"], xy, reach, active["weight"])
            new["travel"] = new["flow"] * self.overlay.waited
        ncc, speed = np.full(len(new), 0.97), np.linalg.norm(new["flow"], axis=1)
        self.templates.extract(
            self.pyramid, new["slot"], xy, choose_levels(self.pyramid, xy, self.blur.px(speed), self._room_px(xy))
        )
        new["sqrt_info"], strong, new["weight"] = self.templates.weigh(new["slot"], new["warp"], ncc, speed)
        self.live = np.concatenate([self.live, new[strong > 1.5 * MIN_WEIGHT / (1 + self.step_px[-1] / FAST_PX)]])
        self.next_id += len(xy)
        self.detected, self.detected_at = len(self.live), len(self.observations)

    def _record(self) -> None:
        if (
            len(self.live) <= REDETECT_SHARE * self.detected
            or len(self.observations) - self.detected_at >= REDETECT_FRAMES
        ):
            self._replenish()
        samples = np.concatenate(
            [self.live["xy"] - self.live["bias"], self.live["sqrt_info"]], axis=1, dtype=np.float32
        )
        self.observations.append((self.live["id"].astype(np.int32), samples))
