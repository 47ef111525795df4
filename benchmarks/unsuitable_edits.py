"""Edits that turn honest footage into footage with no single real camera. Pictures are RGB, in lists of one length."""

from collections.abc import Sequence

import av
import cv2
import numpy as np
from av.filter import Graph

from motionscape.cameras import pixel_grid
from motionscape.core.arrays import Array, Image
from motionscape.records.proxy import Crop
from motionscape.render.flight import Flight
from motionscape.render.view import Optics, View
from motionscape.render.world import world

Frames = Sequence[Image]
Size = tuple[int, int]


def filling(image: Image, size: Size) -> Image:
    """The middle of the picture, scaled to fill this size."""
    scale = min(image.shape[1] / size[0], image.shape[0] / size[1])
    width, height = round(size[0] * scale), round(size[1] * scale)
    middle = Crop((image.shape[1] - width) // 2, (image.shape[0] - height) // 2, width, height)
    return np.asarray(cv2.resize(middle.of(image), size, interpolation=cv2.INTER_AREA), np.uint8)


def pasted(frames: Frames, others: Frames, area: Crop, border_px: int = 0, border_level: int = 255) -> list[Image]:
    """An inset, or a panel of a split screen. The border lies around the area."""
    results = [frame.copy() for frame in frames]
    left, top = max(area.x - border_px, 0), max(area.y - border_px, 0)
    for result, other in zip(results, others, strict=True):
        result[top : area.y + area.height + border_px, left : area.x + area.width + border_px] = border_level
        area.of(result)[:] = filling(other, area.size)
    return results


def stereo(frames: Frames, stacked: bool, disparity_px: float = 0.0) -> list[Image]:
    """Two views squeezed into one frame. The disparity grows towards the bottom, as it does over ground."""
    height, width = frames[0].shape[:2]
    shear = np.array([[1, disparity_px / height, 0], [0, 1, 0]])
    pairs = ((each, cv2.warpAffine(each, shear, (width, height), borderMode=cv2.BORDER_REFLECT)) for each in frames)
    return [_squeezed(np.concatenate(pair, axis=0 if stacked else 1), (width, height)) for pair in pairs]


def between_blurred_bars(frames: Frames, area: Crop, blur_px: float, brightness: float = 1.0) -> list[Image]:
    size = frames[0].shape[1::-1]
    pictures = [filling(frame, area.size) for frame in frames]
    blurred = (cv2.stackBlur(filling(picture, size), (2 * round(2.4 * blur_px) + 1,) * 2) for picture in pictures)
    return pasted([np.asarray(cv2.convertScaleAbs(each, alpha=brightness)) for each in blurred], pictures, area)


def all_around(flight: Flight) -> list[Image]:
    """The flight in the equirectangular projection."""
    angles = ((pixel_grid(flight.size) + 0.5) / flight.size - 0.5) * (2 * np.pi, np.pi)
    east, down = np.moveaxis(angles, -1, 0)
    optics = Optics.of(np.dstack([np.sin(east) * np.cos(down), np.sin(down), np.cos(east) * np.cos(down)]))
    poses = (np.tile(pose, (flight.size[1], 1, 1)) for pose in flight.trajectory.cam_to_world)
    return [View(optics, pose, world().obstacles).image((1.0, 1.0, 1.0)) for pose in poses]


def dual_fisheye(panoramas: Frames, fov_deg: float = 190, black_corners: bool = True) -> list[Image]:
    height = panoramas[0].shape[0]
    results = reprojected(panoramas, f"e:dfisheye:h_fov={fov_deg}:v_fov={fov_deg}:w={2 * height}:h={height}")
    inside = np.tile(np.linalg.norm((pixel_grid((height, height)) + 0.5) / height - 0.5, axis=2) < 0.5, 2)
    return [result * inside[..., None] for result in results] if black_corners else results


def reprojected(frames: Frames, options: str) -> list[Image]:
    """Through FFmpeg's `v360` filter."""
    graph, results = Graph(), []
    graph.threads = 1
    source = f"video_size={frames[0].shape[1]}x{frames[0].shape[0]}:pix_fmt=rgb24:time_base=1/1"
    graph.link_nodes(graph.add("buffer", source), graph.add("v360", options), graph.add("buffersink")).configure()
    for frame in frames:
        graph.vpush(av.VideoFrame.from_ndarray(frame, "rgb24"))
        results.append(np.asarray(graph.vpull().to_ndarray(format="rgb24"), np.uint8))
    return results


def across_photograph(photograph: Image, size: Size, count: int, start: Array, end: Array) -> list[Image]:
    """A window that moves from `start` to `end`: its width as a share of the widest, and its place from 0 to 1."""
    full, results = np.array(photograph.shape[1::-1]), []
    for share, *place in np.linspace(start, end, count):
        scale = share * (full / size).min()
        window = np.column_stack([scale * np.eye(2), (full - scale * np.array(size)) * place])
        flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
        results.append(np.asarray(cv2.warpAffine(photograph, window, size, flags=flags), np.uint8))
    return results


def under_drifting_clouds(ground: Image, skyline: float, count: int, wind: Array, seed: int = 0) -> list[Image]:
    """A fixed camera. `skyline` is a share of the height; `wind` is in cloud heights a frame, right and ahead."""
    (height, width), rng = ground.shape[:2], np.random.default_rng(seed)
    layers = (cv2.resize(rng.normal(size=(n, n)), (1024, 1024), interpolation=cv2.INTER_CUBIC) for n in (16, 48, 128))
    clouds, rows = np.asarray(170 + 16 * sum(layers), np.float32), round(skyline * height)
    x, y = np.moveaxis(pixel_grid((width, rows)) - (width / 2, rows + 0.1 * height), -1, 0)
    overhead, results = np.dstack([x, np.full_like(x, 0.6 * width)]) / -y[..., None], []
    above_hills = y < -height * (0.12 + 0.02 * np.sin(10 * x / width))
    for number in range(count):
        places = (100 * (overhead - number * wind) + (512, 100)).astype(np.float32)
        sky = cv2.remap(clouds, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
        results.append(ground.copy())
        results[-1][:rows][above_hills] = np.clip(sky, 0, 255)[above_hills, None]
    return results


def _squeezed(image: Image, size: Size) -> Image:
    return np.asarray(cv2.resize(image, size, interpolation=cv2.INTER_AREA), np.uint8)
