"""From a clip's frames to training pictures: without bars, cropped, resized and perhaps undistorted.

The cameras and the pictures are derived here side by side, so that they can't disagree.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Self

import av
import cv2
import numpy as np
from av.video.plane import VideoPlane
from av.video.reformatter import VideoReformatter

from motionscape.cameras import Lens, PixelMap, Trajectory, pixel_grid
from motionscape.core.arrays import Array, Image
from motionscape.records.proxy import Crop

WIDEST_PINHOLE_DEG = 120  # a fisheye sees more, but in a flat picture the middle would shrink to nothing
EDGE_POINTS = 33


@dataclass(frozen=True)
class Framing:
    crop: Crop  # in the clip's pixels
    size: tuple[int, int]
    undistort: bool

    @classmethod
    def of(cls, picture: Crop, size: tuple[int, int] | None, undistort: bool) -> Self:
        """Takes the largest middle part of `picture` that has the shape of `size`."""
        size = size or picture.size
        scale = min(picture.width / size[0], picture.height / size[1])
        # All even, since colour is stored for pairs of pixels.
        width, height = (max(2, 2 * round(length * scale / 2)) for length in size)
        x, y = picture.x + (picture.width - width) // 4 * 2, picture.y + (picture.height - height) // 4 * 2
        return cls(Crop(x, y, width, height), size, undistort)

    def cameras(self, of_clip: Trajectory) -> Trajectory:
        resized = of_clip.mapped(self._pixel_map(self.size))
        if not self.undistort:
            return resized
        lenses, of_frame = np.unique(resized.intrinsics, axis=0, return_inverse=True)
        pinholes = np.array([_pinhole(replace(resized.lens(), intrinsics=each), self.size) for each in lenses])
        return replace(resized, intrinsics=pinholes[of_frame], camera_model="pinhole", distortion=np.zeros(0))

    def images(self, frames: Iterable[av.VideoFrame], of_clip: Trajectory | None, quick: bool) -> Iterator[Image]:
        """RGB. `of_clip` has a row for each frame."""
        if not (self.undistort and of_clip):
            yield from self._resized(frames, self.size, quick)
            return
        # Undistorting enlarges parts of the picture, so it starts from a larger one where there is one.
        larger = self.size[0] * 3 // 4 * 2, self.size[1] * 3 // 4 * 2
        size = min(self.crop.size, larger)
        bent, flat = of_clip.mapped(self._pixel_map(size)), self.cameras(of_clip)
        for row, image in enumerate(self._resized(frames, size, quick)):
            if row == 0 or (bent.intrinsics[row] != bent.intrinsics[row - 1]).any():
                places = bent.lens(row).project(flat.lens(row).rays(pixel_grid(self.size))).astype(np.float32)
            yield cv2.remap(image, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)

    def _pixel_map(self, size: tuple[int, int]) -> PixelMap:
        return PixelMap.crop(self.crop.x, self.crop.y).then(PixelMap.resize(self.crop.size, size))

    def _resized(self, frames: Iterable[av.VideoFrame], size: tuple[int, int], quick: bool) -> Iterator[Image]:
        """Plane by plane, and to RGB only at the new size, which is several times faster than the other way round."""
        converter, small = VideoReformatter(), av.VideoFrame(*size, "yuv420p")
        chroma_crop = Crop(*(length // 2 for length in self.crop))
        for frame in frames:
            if (frame.width, frame.height) != size or self.crop.size != size:
                for old, new, crop in zip(
                    frame.planes, small.planes, (self.crop, chroma_crop, chroma_crop), strict=True
                ):
                    _resize(crop.of(_pixels(old)), _pixels(new), quick)
                small.colorspace, small.color_range = frame.colorspace, frame.color_range
                frame = small
            yield np.asarray(converter.reformat(frame, format="rgb24", threads=1).to_ndarray(), np.uint8)


def _pixels(plane: VideoPlane) -> Image:
    return np.frombuffer(memoryview(plane), np.uint8).reshape(-1, plane.line_size)[: plane.height, : plane.width]


def _resize(old: Image, new: Image, quick: bool) -> None:
    # Halving averages every pixel, so the last step, which reads only four, skips none.
    while quick and len(old) >= 2 * len(new):
        old = cv2.resize(old, (old.shape[1] // 2, len(old) // 2), interpolation=cv2.INTER_LINEAR)
    careful = cv2.INTER_AREA if len(old) > len(new) else cv2.INTER_CUBIC
    cv2.resize(old, new.shape[::-1], new, interpolation=cv2.INTER_LINEAR if quick else careful)


def _pinhole(lens: Lens, size: tuple[int, int]) -> Array:
    """The widest centred pinhole camera with square pixels that sees nothing outside the lens's picture."""
    half, along = (np.array(size) - 1) / 2, np.linspace(-1, 1, EDGE_POINTS)
    edge = np.concatenate([np.stack(np.broadcast_arrays(along, side), -1) for side in (-1, 1)])
    rays = lens.rays((np.concatenate([edge, edge[:, ::-1]]) + 1) * half)
    focal = (rays[:, 2] / (np.abs(rays[:, :2]) / half).max(axis=1)).max()
    focal = max(focal, half.max() / np.tan(np.radians(WIDEST_PINHOLE_DEG / 2)))
    return np.array([focal, focal, *half])
