"""A rendered flight and the truth about it. The world is in metres, with z up."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np

from motionscape.cameras import Lens, PixelMap, Trajectory, pixel_grid
from motionscape.core.arrays import Array, Image
from motionscape.render import effects
from motionscape.render.motion import MARGIN_S, STEP_S, Motion, PoseAt, rotation, through
from motionscape.render.view import Optics, View, wrapped
from motionscape.render.world import world
from motionscape.video.writer import write_video

STRAIGHT_AHEAD = Motion()
CLIMB_S = 0.4  # over which a pilot smooths the hills
BARE_M = 300.0
STREAK_STEP = 4  # pixels between the points at which blur is worked out


@dataclass(frozen=True, eq=False)
class Flight:
    seed: int = 0  # picks the place, the heading and the light
    size: tuple[int, int] = (640, 360)
    fps: float = 30.0
    seconds: float = 3.0
    motion: Motion | Array = STRAIGHT_AHEAD  # or cam_to_world for each frame, in metres; that sets the length too
    altitude_m: float = 45.0  # where the path is closest to the ground; trees and roofs reach 14
    tilt_deg: float = 20.0  # how far down the first camera looks
    fov_deg: float = 80.0  # from side to side, of a pinhole lens
    lens: Lens | None = None  # replaces `fov_deg`
    blur: float = 0.0  # the share of a frame's time for which the shutter is open
    overlay: bool = False
    zoom: float = 1.0  # the last frame's focal length over the first one's
    crop_drift: float = 0.0  # the camera shakes and a stabiliser's crop follows, by this share of the width
    stretch: float = 0.0  # widens the sides and narrows the middle; 1 is like an action camera's wide mode
    rolling_shutter: float = 0.0  # the share of a frame's time from the top row to the bottom one
    repeat_every: int = 0  # every nth frame repeats the one before
    speed_ramp: tuple[float, float] | None = None  # from this second on, it plays this many times as fast
    there_and_back: bool = False  # the second half is the first, backwards
    follows_ground: bool = False  # rises and falls with the hills, to stay near `altitude_m`
    bare: bool = False  # no trees or buildings stand near the path

    def __len__(self) -> int:
        return round(self.seconds * self.fps) if isinstance(self.motion, Motion) else len(self.motion)

    def frame(self, number: int) -> Image:
        view = self._view(number)
        image = view.image(self._tint)
        if self.blur:
            points, half = view.points(STREAK_STEP), self.blur / self.fps / 2
            streaks = self._project(points, number, half) - self._project(points, number, -half)
            image = effects.blurred(image, cv2.resize(streaks.astype(np.float32), self.size))
        if self.overlay:
            image[self.overlay_mask] = self._overlay[self.overlay_mask, :3]
        return image

    def frames(self) -> Iterator[Image]:
        return map(self.frame, range(len(self)))

    def write(self, path: Path, crf: int = 18) -> Path:
        write_video(path, self.frames(), self.fps, crf)
        return path

    @cached_property
    def trajectory(self) -> Trajectory:
        """Poses are those of the middle row. No lens describes `stretch`: the intrinsics are those before it."""
        numbers, poses = range(len(self)), self._pose_at(self._flown_s)
        small = (64, max(2, round(64 * self.size[1] / self.size[0])))
        pixels = PixelMap.resize(small, self.size).pixels(pixel_grid(small))
        depths = (
            View(Optics.of(self._rays(pixels, n)), np.tile(poses[n], (small[1], 1, 1)), self._obstacles).depth()
            for n in numbers
        )
        scene_depth = np.array([np.median(seen) if (seen := d[np.isfinite(d)]).size else np.nan for d in depths])
        known = np.flatnonzero(np.isfinite(scene_depth))  # a frame of nothing but sky takes its neighbours' depth
        return Trajectory(
            poses,
            np.interp(numbers, known, scene_depth[known]),
            np.arange(len(self)) / self.fps,
            np.array([self._lens_at(number).intrinsics for number in numbers]),
            self._lens.camera_model,
            self._lens.distortion,
            up=np.array([0.0, 0.0, 1.0]),
        )

    def depth(self, number: int) -> Array:
        """H,W along the optical axis; infinite in the sky."""
        return self._view(number).depth()

    def flow(self, first: int, second: int) -> Array:
        """H,W,2: how far each pixel's point moves, hidden or out of frame or not. NaN once it is behind the camera."""
        flow = self.project(self._view(first).points(), second) - pixel_grid(self.size)
        flow[self.overlay_mask] = 0
        return flow

    def points(self, number: int, count: int = 200) -> tuple[Array, Array]:
        """Points in the world (count,3) that this frame shows, and their pixels (count,2)."""
        view = self._view(number)
        seen = np.argwhere((view.ranges < 800) & ~self.overlay_mask)
        rows, columns = np.random.default_rng(self.seed).permutation(seen)[:count].T
        return view.points()[rows, columns], np.column_stack([columns, rows]).astype(float)

    def project(self, points_in_world: Array, number: int) -> Array:
        """Pixels (…,2) in this frame, through every effect. NaN behind the camera."""
        pixels = self._project(points_in_world, number)
        pose = self._pose_at(self._flown_s[[number]])[0]
        if self._lens.camera_model != "opencv_fisheye":
            pixels[(points_in_world - pose[:3, 3]) @ pose[:3, 2] <= 0] = np.nan
        return pixels

    @cached_property
    def overlay_mask(self) -> Array:
        return (self._overlay[..., 3] > 127) & self.overlay

    def _project(self, points: Array, number: int, delay_s: float = 0.0) -> Array:
        poses, row = self._row_poses(number, delay_s), np.array(self.size[1] // 2)
        for _ in range(4 if self.rolling_shutter else 1):  # a point's row decides its time, which decides its row
            offsets = points - poses[row, :3, 3]
            turn = poses[row, :3, :3]
            in_camera = np.einsum("...i,...ij->...j", offsets, turn) if row.ndim else offsets @ turn
            pixels = self._lens_at(number).project(in_camera)
            if self.stretch:
                side = np.sinh(np.clip(self._side(pixels), -9, 9) * np.arcsinh(self.stretch)) / self.stretch
                pixels[..., 0] = (side * self.size[0] + self.size[0] - 1) / 2
            row = np.clip(pixels[..., 1] + 0.5, 0, self.size[1] - 1).astype(int)
        return pixels

    def _rays(self, pixels: Array, number: int) -> Array:
        if self.stretch:
            side = np.arcsinh(self._side(pixels) * self.stretch) / np.arcsinh(self.stretch)
            pixels = np.stack([(side * self.size[0] + self.size[0] - 1) / 2, pixels[..., 1]], axis=-1)
        return self._lens_at(number).rays(pixels)

    def _side(self, pixels: Array) -> Array:
        """From -1 at the left edge to 1 at the right."""
        return (2 * pixels[..., 0] + 1) / self.size[0] - 1

    def _view(self, number: int) -> View:
        changes = self.zoom != 1 or self.crop_drift
        optics = Optics.of(self._rays(pixel_grid(self.size), number)) if changes else self._first_optics
        return View(optics, self._row_poses(number), self._obstacles)

    def _row_poses(self, number: int, delay_s: float = 0.0) -> Array:
        readout_s = np.linspace(-0.5, 0.5, self.size[1]) * self.rolling_shutter / self.fps
        return self._pose_at(self._flown_s[number] + delay_s + readout_s)

    def _lens_at(self, number: int) -> Lens:
        zoom = self.zoom ** (self._flown_s[number] / max(self._flown_s.max(), 1e-9))
        focal, centre = self._lens.intrinsics[:2], self._lens.intrinsics[2:]
        intrinsics = np.concatenate([focal * zoom, centre + self._drift(self._flown_s[[number]])[0]])
        return Lens(intrinsics, self._lens.camera_model, self._lens.distortion)

    def _drift(self, time_s: Array) -> Array:
        """Of the principal point (N,2), in pixels."""
        return self.crop_drift * self.size[0] * np.sin(2 * np.pi * time_s[:, None] * (0.9, 1.3)) * (1, 0.6)

    @cached_property
    def _lens(self) -> Lens:
        return self.lens or Lens.from_fov(self.size, self.fov_deg)

    @cached_property
    def _first_optics(self) -> Optics:
        return Optics.of(self._rays(pixel_grid(self.size), 0))

    @cached_property
    def _overlay(self) -> Image:
        return effects.overlay(self.size)

    @cached_property
    def _tint(self) -> tuple[float, float, float]:
        warmth, exposure = np.random.default_rng([self.seed, 1]).uniform((-0.03, 0.98), (0.07, 1.1))
        return exposure * (1 + warmth), exposure, exposure * (1 - warmth)

    @cached_property
    def _flown_s(self) -> Array:
        """The moment of the flight that each frame shows."""
        numbers = np.arange(len(self))
        if self.there_and_back:
            numbers = np.minimum(numbers, numbers[::-1])
        if self.repeat_every:
            numbers -= numbers % self.repeat_every == self.repeat_every - 1
        start_s, factor = self.speed_ramp or (0, 1)
        return numbers / self.fps + (factor - 1) * np.maximum(numbers / self.fps - start_s, 0)

    @cached_property
    def _pose_at(self) -> PoseAt:
        if isinstance(self.motion, Motion):
            from_origin = self.motion.poses(self.tilt_deg, self._flown_s.max())
        else:
            from_origin = through(self.motion, self.fps, self.tilt_deg)
        rng, place = np.random.default_rng(self.seed), np.eye(4)
        place[:3, :3] = rotation(2, rng.uniform(0, 360, 1))[0]
        town = world().towns[self.seed % len(world().towns)]
        place[:2, 3] = town - place[:2, :2] @ rng.uniform((-120, 150), (120, 330))
        track = (place @ from_origin(self._flown_s))[:, :3, 3]
        ticks, hills = self._hills(lambda time_s: place @ from_origin(time_s))
        track[:, 2] += np.interp(self._flown_s, ticks, hills)
        place[2, 3] = self.altitude_m - (track[:, 2] - world().ground_height(track[:, :2])).min()

        def pose_at(time_s: Array) -> Array:
            poses = place @ from_origin(time_s)
            poses[:, 2, 3] += np.interp(time_s, ticks, hills)
            if self.crop_drift:
                right, down = np.degrees(np.arctan(self._drift(time_s) / self._lens.intrinsics[:2])).T
                poses[:, :3, :3] = poses[:, :3, :3] @ rotation(1, right) @ rotation(0, -down)
            return poses

        return pose_at

    def _hills(self, pose_at: PoseAt) -> tuple[Array, Array]:
        """Times, and the smoothed height of the ground under the camera at each; zero unless it is followed."""
        if not self.follows_ground:
            return np.zeros(1), np.zeros(1)
        ticks = np.arange(-MARGIN_S / 2, self._flown_s.max() + MARGIN_S / 2, STEP_S)
        heights = world().ground_height(pose_at(ticks)[:, :2, 3]).astype(float)
        return ticks, cv2.GaussianBlur(heights[None], (0, 0), CLIMB_S / STEP_S, sigmaY=1e-3)[0]

    @cached_property
    def _obstacles(self) -> Array:
        """All but those that the camera would hit."""
        obstacles = world().obstacles
        if self.altitude_m < 25 or self.bare:
            for position in self._pose_at(self._flown_s)[::2, :3, 3]:
                distance = np.linalg.norm(wrapped(obstacles[:, :3] - position), axis=1)
                obstacles = obstacles[distance > obstacles[:, 3] + (BARE_M if self.bare else 2)]
        return obstacles
