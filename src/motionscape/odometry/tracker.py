"""Follows points through a shot: frame to frame for reach, and against their first appearance to limit drift."""

from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np

from motionscape.arrays import Array, Image
from motionscape.odometry import patches
from motionscape.odometry.corners import new_corners
from motionscape.odometry.matching import FEWEST_GUIDES, GOOD_LIKENESS, Matcher, Pyramid, flow_field, inverse
from motionscape.odometry.tracks import SAMPLE_WIDTH, SWEEP, XY, Tracks

POINTS = 560
BEST_ERROR_PX = 0.12  # of a perfect corner
PATIENCE = 3  # frames that a lost point is looked for, so that it outlives a burst of blur
PINNED_PX = 12  # a point is fixed to the frame once its surroundings have slid this far past it
MASK_CELL = 8

STATE = np.dtype(
    [
        ("id", int),
        ("slot", int),  # of its template
        ("xy", float, 2),
        ("born_xy", float, 2),
        ("flow", float, 2),
        ("gradient", float, (2, 2)),
        ("shape", float, (2, 2)),  # from the template to the current frame
        ("unseen", int),  # frames in a row
        ("unheld", int),  # frames in a row in which the template did not fit
        ("passed", float, 2),  # how far the surroundings have moved while the point has not
    ]
)


@dataclass(frozen=True)
class Tracking:
    tracks: Tracks  # of the scene, without what is fixed to the frame
    step_px: Array  # per frame, how far the picture has moved since the one before
    overlay_mask: Array  # small; true where something is fixed to the frame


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
        self.pyramid = Pyramid(grey)
        self.live = np.zeros(0, STATE)
        self.templates = np.zeros((POINTS, 7, patches.AREA), np.float32)
        self.hessians, self.inverses = np.zeros((2, POINTS, 6, 6))
        self.ids: list[Array] = []  # per frame
        self.samples: list[Array] = []
        self.step_px, self.change = [0.0], [0.0, 0.0]
        self.pinned_ids: set[int] = set()
        self.pinned_frames = np.zeros((-(-self.size[1] // MASK_CELL), -(-self.size[0] // MASK_CELL)))
        self.next_id = self.stock = self.stocked_at = 0
        self._record(np.zeros((0, 3)))

    def advance(self, grey: Image) -> None:
        before, self.pyramid = self.pyramid, Pyramid(grey)
        change = cv2.norm(before.levels[2], self.pyramid.levels[2], cv2.NORM_L1)
        repeated = change < 0.2 * min(self.change)
        if not repeated:
            self.change = [self.change[1], change]
        if len(self.live):
            self._record(self._move(before, repeated))
        else:
            self.step_px.append(0.0)
            self._record(np.zeros((0, 3)))

    def _match(self, matcher: Matcher, repeated: bool) -> tuple[Array, Array]:
        """By the motion so far; failing that by none, and then by descriptors."""
        live = self.live
        still = np.zeros_like(live["flow"]), np.zeros_like(live["gradient"])

        def share(match: tuple[Array, Array]) -> float:
            return float((match[1][matcher.guides] > GOOD_LIKENESS).sum() / max(matcher.guides.sum(), 1))

        best = matcher.match(*still if repeated else (live["flow"], live["gradient"]))
        if share(best) < 0.5 and np.abs(live["flow"]).mean() > 2:
            best = max(best, matcher.match(*still), key=share)
        if share(best) < 0.35 and (described := matcher.described_flow()):
            best = max(best, matcher.match(*described), key=share)
        return best

    def _move(self, before: Pyramid, repeated: bool) -> Array:
        """Moves the live points into the new frame, drops the lost, and returns how to weigh each of the rest."""
        live, xy = self.live, self.live["xy"].copy()
        pinned = np.linalg.norm(live["passed"], axis=1) > PINNED_PX
        matcher = Matcher(before, self.pyramid, xy, ~pinned & (live["unseen"] == 0))
        flow, likeness = self._match(matcher, repeated)
        followed = (likeness > GOOD_LIKENESS - 0.1) & (live["unseen"] == 0)
        guides = followed & ~pinned
        speed = np.linalg.norm(flow, axis=1)
        self.step_px.append(float(np.median(speed[guides])) if guides.any() else 0.0)
        if self.step_px[-1] > 0.5:  # or a logo would hold back its own surroundings, and never stand out
            guides &= speed > 0.1
        around, gradient = flow, np.zeros_like(live["gradient"])
        if guides.sum() >= FEWEST_GUIDES:
            around, gradient = flow_field(xy[guides], flow[guides], xy, matcher.reach)
        gradient[pinned] = 0
        moved = xy + np.where((followed | pinned)[:, None], flow, around)
        expected_shape = (np.eye(2) + gradient) @ live["shape"]

        held_xy, shape, held_likeness = moved.copy(), expected_shape.copy(), np.empty(len(live))
        slots = live["slot"].copy()
        patches.hold(self.pyramid.padded[0], slots, self.templates, self.inverses, held_xy, shape, held_likeness)
        correction = np.linalg.norm(held_xy - moved, axis=1)
        held = (held_likeness > np.where(followed, 0.75, 0.85)) & (correction < np.where(followed, 1 + 0.03 * speed, 3))
        held &= np.abs(shape - expected_shape).max(axis=(1, 2)) < 0.25
        live["xy"] = np.where(held[:, None], held_xy, moved)
        live["shape"] = np.where(held[:, None, None], shape, expected_shape)
        live["unheld"] = np.where(held, 0, live["unheld"] + 1)
        live["unseen"] = np.where(held | followed, 0, live["unseen"] + 1)
        if not repeated:
            live["flow"], live["gradient"] = np.where((held | followed)[:, None], live["xy"] - xy, around), gradient
        in_place = np.linalg.norm(live["xy"] - live["born_xy"], axis=1) < 0.7
        live["passed"] = (live["passed"] + around) * in_place[:, None]
        self._note_pinned(pinned & held)

        whiten = self._whitening(np.where(held, held_likeness, likeness - 0.15), speed) * (live["unseen"] == 0)[:, None]
        inside = ((live["xy"] > 4) & (live["xy"] < np.subtract(self.size, 5))).all(axis=1)
        # What stops looking like itself without moving is water, cloud or a flicker.
        changing = (live["unheld"] > PATIENCE) & (speed < 2)
        kept = inside & (live["unseen"] <= PATIENCE) & ~changing & self._uncrowded()
        strain = np.abs(live["shape"].swapaxes(1, 2) @ live["shape"] - np.eye(2)).max(axis=(1, 2))
        renew = kept & (live["unseen"] == 0) & ((live["unheld"] >= 2) & (speed >= 2) | (strain > 0.7))
        live["shape"][renew], live["unheld"][renew] = np.eye(2), 0
        self._cut(live[renew])
        self.live = live[kept]
        return whiten[kept]

    def _uncrowded(self) -> Array:
        """False for the younger of two points that have run together."""
        cell = (self.live["xy"] // 4).astype(int) @ (1, 1 << 16)
        alone = np.zeros(len(cell), bool)
        alone[np.unique(cell, return_index=True)[1]] = True
        return alone

    def _whitening(self, likeness: Array, speed: Array, live: Array | None = None) -> Array:
        """From the patch's slopes and how well it matched, as the columns `WHITEN`."""
        live = self.live if live is None else live
        back = inverse(live["shape"])
        slopes = back.swapaxes(1, 2) @ self.hessians[live["slot"], :2, :2] @ back
        xx, xy, _, yy = slopes.reshape(-1, 4).T
        mean, spread = (xx + yy) / 2, np.hypot((xx - yy) / 2, xy) + 1e-12
        # Jagged pixels give even a straight edge some slope along itself.
        strengths = np.maximum([mean + spread, mean - spread - 0.02 * (mean + spread)], 1e-7)
        variance = BEST_ERROR_PX**2 + (0.005 * speed) ** 2 + 0.06 * (1.005 - np.minimum(likeness, 1)) / strengths
        strong, weak = BEST_ERROR_PX / np.sqrt(variance)
        middle, tilt = (strong + weak) / 2, (strong - weak) / 2 / spread
        return np.stack([middle + tilt * (xx - yy) / 2, tilt * xy, middle - tilt * (xx - yy) / 2], axis=1)

    def _cut(self, points: Array) -> None:
        slots = points["slot"].copy()
        patches.cut_templates(self.pyramid.padded[0], points["xy"].copy(), slots, self.templates, self.hessians)
        hessians = self.hessians[slots]
        # Damping keeps a patch that says little about its shape close to the shape that its neighbours predict.
        stiffness = (hessians[:, 0, 0] + hessians[:, 1, 1] + 1e-6)[:, None, None] * np.diag([0.01] * 2 + [1.5] * 4)
        self.inverses[slots] = np.linalg.inv(hessians + stiffness)

    def _restock(self) -> Array:
        level = int(self.size[0] * self.size[1] > 150_000)
        xy = new_corners(self.pyramid.levels[level], 2**level, self.live["xy"], POINTS - len(self.live))
        born = np.zeros(len(xy), STATE)
        born["id"], born["xy"], born["born_xy"], born["shape"] = self.next_id + np.arange(len(xy)), xy, xy, np.eye(2)
        born["slot"] = np.setdiff1d(np.arange(POINTS), self.live["slot"])[: len(xy)]
        guides = self.live[(self.live["unseen"] == 0) & (np.linalg.norm(self.live["passed"], axis=1) <= PINNED_PX)]
        if len(guides) >= FEWEST_GUIDES:
            born["flow"], born["gradient"] = flow_field(guides["xy"], guides["flow"], xy, 0.06 * max(self.size))
        self._cut(born)
        self.next_id += len(xy)
        self.live = np.concatenate([self.live, born])
        self.stock, self.stocked_at = len(self.live), len(self.ids)
        return self._whitening(np.full(len(born), 0.97), np.linalg.norm(born["flow"], axis=1), born)

    def _record(self, whiten: Array) -> None:
        if len(self.live) <= 0.9 * self.stock or len(self.ids) - self.stocked_at >= 12:
            whiten = np.concatenate([whiten, self._restock()])
        self.ids.append(self.live["id"].astype(np.int32))
        self.samples.append(np.concatenate([self.live["xy"], whiten], axis=1, dtype=np.float32))

    def _note_pinned(self, pinned: Array) -> None:
        self.pinned_ids.update(self.live["id"][pinned].tolist())
        columns, rows = (self.live["born_xy"][pinned] // MASK_CELL).astype(int).T
        self.pinned_frames[rows, columns] += 1

    def finish(self) -> Tracking:
        first, count = np.zeros((2, self.next_id), int)
        for frame, ids in reversed(list(enumerate(self.ids))):
            first[ids] = frame
            count[ids] += (count[ids] > 0) | (self.samples[frame][:, 2] > 0)  # not the last, fruitless searches
        count[list(self.pinned_ids)] = 0
        start = np.cumsum(count) - count
        samples = np.zeros((count.sum(), SAMPLE_WIDTH), np.float32)
        for frame, ids in enumerate(self.ids):
            kept = frame < first[ids] + count[ids]
            samples[(start[ids] + frame - first[ids])[kept], :5] = self.samples[frame][kept]
        self.samples.clear()
        tracks = Tracks(first, count, start, samples, len(self.ids), self.size).take(count >= 3)
        _add_sweep(tracks)
        mask = (self.pinned_frames > 0.1 * len(self.ids)).astype(np.uint8)
        return Tracking(tracks, np.array(self.step_px), cv2.dilate(mask, np.ones((3, 3), np.uint8)) > 0)


def _add_sweep(tracks: Tracks) -> None:
    for batch in range(0, len(tracks), 5000):
        some = tracks.take(slice(batch, batch + 5000))
        track, _, row = some.flat()
        earlier, later = (
            np.maximum(row - 1, some.start[track]),
            np.minimum(row + 1, (some.start + some.count - 1)[track]),
        )
        velocity = (tracks.samples[later, XY] - tracks.samples[earlier, XY]) / (later - earlier)[:, None]
        tracks.samples[row, SWEEP] = velocity * (tracks.samples[row, 1:2] / tracks.size[1] - 0.5)
