"""Undistortion from the real lens to the pinhole images that the network takes."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import cv2
import numpy as np

from motionscape.cameras import Lens, PixelMap, pixel_grid
from motionscape.core.arrays import Array, Image
from motionscape.poses.backends.droid.geometry import STRIDE

WIDEST = np.tan(np.radians(55))  # from the axis; a fisheye's rim would crowd out its middle
SHORTEST_SIDE = 8 * STRIDE  # leaves one pixel on the correlation's last level


@dataclass(frozen=True)
class Undistortion:
    frame_size: tuple[int, int]
    lens: Lens  # of the frames, with a focal length of 1 and its centre at 0
    frame_intrinsics: Array  # N,4
    size: tuple[int, int]
    pinhole: Lens
    map_size: tuple[int, int]  # of depth maps: the frame's shape, whatever the lens

    @classmethod
    def of(cls, frame_size: tuple[int, int], lens: Lens, frame_intrinsics: Array, pixels: int) -> Self:
        """The widest view of about this many pixels that every frame fills, through any zoom and drift."""
        unit = Lens(np.array([1.0, 1, 0, 0]), lens.camera_model, lens.distortion)
        focal, centre = frame_intrinsics[:, :2], frame_intrinsics[:, 2:]
        low, high = ((-0.5 - centre) / focal).max(axis=0), ((np.subtract(frame_size, 0.5) - centre) / focal).min(axis=0)
        rays = unit.rays(low + pixel_grid((33, 33)) / 32 * (high - low))
        flat = rays[..., :2] / np.maximum(rays[..., 2:], 1e-3)
        low, high = np.clip(
            [[flat[:, 0, 0].max(), flat[0, :, 1].max()], [flat[:, -1, 0].min(), flat[-1, :, 1].min()]], -WIDEST, WIDEST
        )
        extent = np.maximum(high - low, 1e-3)
        scale = max(np.sqrt(pixels / extent.prod()), SHORTEST_SIDE / extent.min())
        width, height = ((extent * scale + 1e-6) // STRIDE * STRIDE).astype(int).tolist()
        middle = (np.array([width, height]) - 1) / 2 - scale * (low + high) / 2
        across, down = (max(round(side * np.sqrt(pixels / np.prod(frame_size)) / STRIDE), 1) for side in frame_size)
        return cls(
            frame_size, unit, frame_intrinsics, (width, height), Lens(np.array([scale, scale, *middle])), (across, down)
        )

    def picture(self, frame: int, image: Image) -> Image:
        intrinsics = self.frame_intrinsics[frame]
        if (shrink := self.pinhole.intrinsics[0] / intrinsics[0]) < 1:  # sampling alone would alias
            smaller = round(self.frame_size[0] * shrink), round(self.frame_size[1] * shrink)
            image = np.asarray(cv2.resize(image, smaller, interpolation=cv2.INTER_AREA), np.uint8)
            intrinsics = PixelMap.resize(self.frame_size, smaller).intrinsics(intrinsics)
        places = cv2.transform(self._distorted, Lens(intrinsics).matrix[:2])
        return np.asarray(cv2.remap(image, places, None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE), np.uint8)

    def onto_grid(self, mask: Array) -> Array:
        """The pixels of the network's grid that a mask over the whole frame touches."""
        full = cv2.resize(mask.astype(np.uint8) * 255, self.frame_size, interpolation=cv2.INTER_NEAREST)
        return self.picture(len(self.frame_intrinsics) // 2, np.asarray(full, np.uint8))[::STRIDE, ::STRIDE] > 127

    def onto_frame(self, frame: int, values: Array, outside: float) -> Array:
        """A map on the network's grid, as a small picture of the whole frame."""
        pixels = PixelMap.resize(self.map_size, self.frame_size).pixels(pixel_grid(self.map_size))
        intrinsics = self.frame_intrinsics[frame]
        rays = self.lens.rays((pixels - intrinsics[2:]) / intrinsics[:2])
        rays[..., 2] = np.maximum(rays[..., 2], 1e-3)
        places = self.pinhole.project(rays).astype(np.float32)
        sampled = cv2.remap(values, places / STRIDE, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        return np.where(((places > -STRIDE) & (places < np.add(self.size, STRIDE))).all(axis=-1), sampled, outside)

    @cached_property
    def _distorted(self) -> Array:
        return self.lens.project(self.pinhole.rays(pixel_grid(self.size))).astype(np.float32)
