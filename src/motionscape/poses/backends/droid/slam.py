"""The schedule: choose keyframes, track them in a sliding window, refine them all, then place every other frame."""

from collections import deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from motionscape.cameras import invert
from motionscape.core.arrays import Array, Image
from motionscape.core.progress import progress
from motionscape.poses.backends.droid.adjustment import BACK_END, FRONT_END, LIGHT_DAMPING, Damping, adjust
from motionscape.poses.backends.droid.frame_graph import Edges
from motionscape.poses.backends.droid.geometry import RELEASED_PIXELS, Grid, Scene
from motionscape.poses.backends.droid.initializations import median_residual, try_other_headings, try_pure_rotation
from motionscape.poses.backends.droid.matcher import Matcher, Pair
from motionscape.poses.backends.droid.proximity import choose_edges
from motionscape.poses.backends.interpolation import interpolate_poses

# Flows, in pixels of a grid of the released size. They are scaled to any other.
KEYFRAME_FLOW, REDUNDANT_FLOW, FRONT_END_FLOW, BACK_END_FLOW = 2.4, 8, 16, 22
STARTING_KEYFRAMES, ACTIVE_EDGES, OLDEST_EDGE = 8, 48, 20
NEWEST, WINDOW, FORGOTTEN = 5, 25, 40  # keyframes back: that gain edges, that those reach, and that no longer matter
REINITIALIZE_RATIO = 1.1  # times the usual error
FRAMES_AT_ONCE = 24
HOST = torch.device("cpu")

ImageSource = Callable[[Sequence[int]], Iterable[Image]]  # of these rising frames


@dataclass(frozen=True)
class Reconstruction:
    cam_to_world: Array  # N,4,4
    keyframes: Array  # K
    inverse_depth: Array  # K,h,w
    confidence: Array  # K,h,w from 0 to 1


class Slam:
    def __init__(self, matcher: Matcher, grid: Grid, pictures: ImageSource, ignored: Tensor | None = None) -> None:
        """`ignored` marks the pixels that don't show the scene."""
        self.matcher, self.grid, self.pictures = matcher, grid, pictures
        self.device, self.pixels = grid.rays.device, grid.rays.shape[1]
        self.valid = grid.rays[2] if ignored is None else (~ignored).flatten().to(grid.rays)
        self.unit = grid.unit
        self.edges_at_once = (ACTIVE_EDGES if self.device.type == "cuda" else 8) * RELEASED_PIXELS // self.pixels

    @torch.inference_mode()
    def run(self, time_s: Array) -> Reconstruction:
        keyframes = self._choose_keyframes(len(time_s))
        scene = Scene.empty(self.grid, len(keyframes))
        self._front_end(scene, keyframes)
        if len(scene) == 1:
            nothing = np.zeros((1, *self.grid.shape), np.float32)
            return Reconstruction(np.eye(4)[None], np.zeros(1, int), nothing + 1, nothing)
        adjust(scene, self._back_end(scene, 7), 1, LIGHT_DAMPING, iterations=10)
        edges = self._back_end(scene, 12)
        moves = not try_pure_rotation(scene, edges)
        confidence = _depth_confidence(scene, edges)
        cam_to_world = self._every_frame(scene, time_s, replace(FRONT_END, tolerance=BACK_END.tolerance, moves=moves))
        maps = torch.stack([scene.inverse_depth[: len(scene)].cpu(), confidence]).unflatten(2, self.grid.shape).numpy()
        return Reconstruction(cam_to_world, np.array(scene.frames), *maps)

    def _choose_keyframes(self, count: int) -> list[int]:
        keyframes: list[int] = []
        for frame, picture in enumerate(progress(self.pictures(range(count)), count, "frames searched for keyframes")):
            self.matcher.see(frame, picture)
            if keyframes and self._flow(keyframes[-1], frame) <= KEYFRAME_FLOW * self.unit:
                self.matcher.forget([frame])
            else:
                self.matcher.keep(frame, picture)
                self.matcher.forget(keyframes[-1:])
                keyframes.append(frame)
        self.matcher.forget(keyframes[-1:])
        # The last frame ends the path. A slow or still camera gets enough keyframes to start, however alike they are.
        keyframes = sorted({*keyframes, count - 1})
        while len(keyframes) < min(STARTING_KEYFRAMES, count):
            widest = int(np.diff(keyframes).argmax())
            keyframes.insert(widest + 1, (keyframes[widest] + keyframes[widest + 1]) // 2)
        return keyframes

    def _flow(self, source: int, target: int) -> float:
        coords = self.grid.pixels.unflatten(1, self.grid.shape)[None]
        delta = self.matcher.match([(source, target)], coords, coords.new_zeros(1, 4, *self.grid.shape), False).delta
        self.matcher.forget(pairs=[(source, target)])
        return float(torch.hypot(*delta[0]).flatten().nan_to_num(0, 0) @ self.valid / self.valid.sum().clamp(min=1))

    def _front_end(self, scene: Scene, keyframes: list[int]) -> None:
        window = _Window(self, scene)
        pictures = progress(self.pictures(keyframes), len(keyframes), "keyframes")
        for frame, picture in zip(keyframes, pictures, strict=True):
            self.matcher.see(frame, picture)
            self.matcher.keep(frame, picture)
            scene.frames.append(frame)
            if len(window.active):
                window.advance()
            elif len(scene) == min(STARTING_KEYFRAMES, len(keyframes)) > 1:
                window.start()
        self.matcher.forget(pairs=_named(scene, window.active))

    def _back_end(self, scene: Scene, updates: int) -> Edges:
        scale = float(scene.inverse_depth[: len(scene)].mean())
        scene.inverse_depth /= scale
        scene.world_to_cam[:, :3, 3] *= scale
        pairs = choose_edges(scene, 0, 0, np.zeros((0, 2), int), BACK_END_FLOW * self.unit, 3, 16 * len(scene))
        edges = Edges.between(pairs, self.pixels, HOST)  # their number has no bound
        for _ in progress(range(updates), updates, "updates of all keyframes"):
            self.update(scene, edges)
            adjust(scene, edges, 1, BACK_END)
        self.matcher.forget(pairs=_named(scene, edges))
        return edges

    def _every_frame(self, scene: Scene, time_s: Array, damping: Damping) -> Array:
        keyframes, keys_to_world = np.array(scene.frames), invert(scene.world_to_cam[: len(scene)])
        cam_to_world = interpolate_poses(time_s[keyframes], keys_to_world, time_s)
        cam_to_world[keyframes] = keys_to_world
        others = np.setdiff1d(np.arange(len(time_s)), keyframes)
        pictures = iter(progress(self.pictures(others.tolist()), len(others), "frames placed"))
        for start in range(0, len(others), FRAMES_AT_ONCE):
            frames = others[start : start + FRAMES_AT_ONCE]
            for frame in frames.tolist():
                self.matcher.see(frame, next(pictures))
            after = np.searchsorted(keyframes, frames)
            anchors, source = np.unique([after - 1, after], return_inverse=True)
            members = np.append(keyframes[anchors], frames)
            maps = scene.inverse_depth[anchors], scene.damping[anchors]
            local = Scene(self.grid, members.tolist(), invert(cam_to_world[members]), *maps)
            target = np.tile(np.arange(len(anchors), len(members)), 2)
            edges = Edges.between(np.column_stack([source.ravel(), target]), self.pixels, self.device)
            for _ in range(6):
                self.update(local, edges, with_damping=False)
                adjust(local, edges, len(anchors), damping, free_depths=False)
            cam_to_world[frames] = invert(local.world_to_cam[len(anchors) :])
            self.matcher.forget(frames.tolist(), _named(local, edges))
        return cam_to_world

    def update(self, scene: Scene, edges: Edges, with_damping: bool = True) -> None:
        """Asks the network where each edge's pixels land, starting from where the scene puts them."""
        for batch in edges.batches(self.edges_at_once):
            coords = scene.coords(batch.source, batch.target)
            residual = (batch.correspondences.to(self.device) - coords) * scene.tensor(batch.age > 0)[:, None, None]
            motion = torch.cat([coords - self.grid.pixels, residual], 1).clamp(-64, 64)
            maps = coords.unflatten(2, self.grid.shape), motion.unflatten(2, self.grid.shape)
            delta, confidence, damping = self.matcher.match(_named(scene, batch), *maps, with_damping)
            # An overflow in half precision costs those pixels their weight, and nothing else.
            batch.correspondences.copy_(coords + delta.flatten(2).nan_to_num(0, 0, 0))
            batch.confidence.copy_((confidence * delta.isfinite()).flatten(2).nan_to_num(0) * self.valid)
            if damping is not None:
                scene.damping[np.unique(batch.source)] = damping.flatten(1).nan_to_num(1, 1)
        edges.age += 1


class _Window:
    """The front end. Retired edges are no longer updated, but still hold the poses near the window in place."""

    def __init__(self, slam: Slam, scene: Scene) -> None:
        self.slam, self.scene = slam, scene
        self.active = self.retired = Edges.between(np.zeros((0, 2), int), slam.pixels, slam.device)
        self.residuals: deque[float] = deque(maxlen=WINDOW)
        self.reinitialized_at = 0

    def start(self) -> None:
        self.active = self._new_edges(0, within=-1, radius=0)  # there are no poses yet to judge distances by
        self._refine(8)
        try_other_headings(self.scene, self.active, 0)
        self.active = self.active.joined(self._new_edges(0, FRONT_END_FLOW, radius=2))
        self._refine(8)
        self.residuals.append(median_residual(self.scene, self.active))
        if len(self.scene) == STARTING_KEYFRAMES:
            self._retire(self.active.source < STARTING_KEYFRAMES // 2)

    def advance(self) -> None:
        scene, newest = self.scene, len(self.scene) - 1
        scene.world_to_cam[newest] = scene.world_to_cam[newest - 1]
        # One depth for all pixels would be too far off for the damped steps, and the scale would drift.
        scene.inverse_depth[newest] = scene.inverse_depth[newest - 3 : newest].median(0).values
        self._retire(self.active.age > OLDEST_EDGE)
        new = self._new_edges(len(scene) - NEWEST, FRONT_END_FLOW, radius=1)
        youth = np.argsort(np.lexsort((-self.active.source, self.active.age)))
        self._retire(youth >= ACTIVE_EDGES - len(new))
        self.active = self.active.joined(new)
        self._refine(3, settle=True)
        if scene.distance(np.array([newest - 3]), np.array([newest - 1]))[0] < REDUNDANT_FLOW * self.slam.unit:
            self._delete(newest - 2)
        else:
            self._refine(2)
            self._reinitialize()

    def _reinitialize(self) -> None:
        """Flight that begins after a turn on the spot is as easily mistaken as at the start. It then fits worse."""
        self.residuals.append(median_residual(self.scene, self.active))
        if (
            self.residuals[-1] > REINITIALIZE_RATIO * np.median(self.residuals)
            and len(self.scene) >= self.reinitialized_at + 2
        ):
            self.reinitialized_at = len(self.scene)
            try_other_headings(self.scene, self.active.joined(self.retired), len(self.scene) - STARTING_KEYFRAMES)

    def _new_edges(self, first: int, within: float, radius: int) -> Edges:
        existing, earliest = np.vstack([self.active.pairs, self.retired.pairs]), max(len(self.scene) - WINDOW, 0)
        pairs = choose_edges(self.scene, first, earliest, existing, within * self.slam.unit, radius, ACTIVE_EDGES)
        return Edges.between(pairs, self.slam.pixels, self.slam.device)

    def _refine(self, updates: int, settle: bool = False) -> None:
        first_free = int(self.active.source[0]) + 1
        nearby = self.retired.take(self.retired.pairs.min(axis=1) >= first_free - 3)
        for _ in range(updates):
            self.slam.update(self.scene, self.active)
            adjust(self.scene, self.active.joined(nearby), first_free, FRONT_END)
        if settle:
            adjust(self.scene, self.active.joined(nearby), first_free, LIGHT_DAMPING)

    def _retire(self, which: Array) -> None:
        leaving, self.active = self.active.take(which), self.active.take(~which)
        self.slam.matcher.forget(pairs=_named(self.scene, leaving))
        self.retired = self.retired.take(self.retired.source >= len(self.scene) - FORGOTTEN).joined(leaving)

    def _delete(self, place: int) -> None:
        its_own = self.active.take((self.active.pairs == place).any(axis=1))
        self.slam.matcher.forget([self.scene.frames[place]], _named(self.scene, its_own))
        self.active, self.retired = self.active.without_frame(place), self.retired.without_frame(place)
        self.scene.delete(place)


def _named(scene: Scene, edges: Edges) -> list[Pair]:
    return [(scene.frames[source], scene.frames[target]) for source, target in edges.pairs.tolist()]


def _depth_confidence(scene: Scene, edges: Edges) -> Tensor:
    """The network's confidence in a pixel's best edge, scaled down where that shows under a pixel of parallax."""
    best = torch.zeros(len(scene), scene.inverse_depth.shape[1])
    for batch in edges.batches(1):
        parallax = scene.grid.flow_length(scene.grid.shifted(*scene.seen(batch.source, batch.target)))
        best[batch.source[0]] = (batch.confidence.mean(1) * parallax.clamp(max=1).cpu()).amax(0)
    return best
