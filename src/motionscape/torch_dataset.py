"""A PyTorch `Dataset` of training windows, read straight from a dataset's clips."""

import os
import threading
from typing import Any, Literal

import numpy as np
import torch
from torch.utils.data import Dataset

from motionscape.api import Clips
from motionscape.api.published_clip import Clip
from motionscape.config.export import WindowSettings
from motionscape.windows import windows_of

_last = threading.local()  # each worker's open clip


class WindowDataset(Dataset[dict[str, Any]]):
    """Each item is a dict. With T frames of H×W:

    - `frames`: uint8 T,3,H,W, RGB, undistorted
    - `cam_to_world`: T,4,4, relative to the first frame, in median scene depths
    - `intrinsics`: T,4, as fx, fy, cx, cy in these frames' pixels
    - `plucker`: T,6,H/ray_stride,W/ray_stride; 8 suits most latents, 1 is a ray per pixel, None leaves it out
    - `caption`, `clip_id` and `window_id`

    A dataset made without poses gives no cameras or rays.
    """

    def __init__(
        self,
        clips: Clips,
        size: tuple[int, int] | None = (384, 256),
        frames: int | None = 16,
        fps: float | None = None,
        caption: Literal["full", "scene"] = "full",
        ray_stride: int | None = 8,
    ) -> None:
        self.clips, self.ray_stride = clips, ray_stride
        self.settings = WindowSettings(size=size, frames=frames, fps=fps, caption=caption, undistort=True)
        timing = Clips(clips.root, clips.table.select(["frames", "fps", "frame_times_s"]))
        self._starts = np.cumsum([0, *(len(windows_of(clip, self.settings)) for clip in timing)])

    def __len__(self) -> int:
        return int(self._starts[-1])

    def __getitem__(self, index: int) -> dict[str, Any]:
        index = range(len(self))[index]
        position = int(np.searchsorted(self._starts, index, "right")) - 1
        # Taken out while in use, so that a decoder that failed is not used again.
        opened = vars(_last).pop("clip", None)
        if not opened or opened.key != (self, position, os.getpid()):
            opened = _OpenClip(self.clips[position], self.settings, (self, position, os.getpid()))
        window = opened.windows[index - self._starts[position]]
        frames = np.empty((len(window), *window.framing.size[::-1], 3), np.uint8)
        for row, image in enumerate(window.images(opened.reader, quick=True)):
            frames[row] = image
        _last.clip = opened
        item: dict[str, Any] = {"frames": torch.from_numpy(frames).permute(0, 3, 1, 2), "caption": window.caption}
        if cameras := window.cameras:
            item["cam_to_world"] = torch.tensor(cameras.cam_to_world, dtype=torch.float32)
            item["intrinsics"] = torch.tensor(cameras.intrinsics, dtype=torch.float32)
            if self.ray_stride:
                item["plucker"] = plucker_rays(
                    item["cam_to_world"], item["intrinsics"], window.framing.size, self.ray_stride
                )
        return item | {"clip_id": window.clip["clip_id"], "window_id": window.id}


def plucker_rays(
    cam_to_world: torch.Tensor, intrinsics: torch.Tensor, size: tuple[int, int], stride: int = 1
) -> torch.Tensor:
    """…,6,H,W from …,4,4 and …,4, on their device: origin × direction, then the unit direction, as in CameraCtrl.

    With a `stride`, there is a ray through the middle of each block of that many pixels a side.
    """
    flat = intrinsics.reshape(-1, 4)
    lenses = flat[0] if bool((flat == flat[0]).all()) else intrinsics
    fx, fy, cx, cy = lenses[..., None, None].unbind(-3)
    x, y = (torch.arange(length // stride).to(lenses) * stride + (stride - 1) / 2 for length in size)
    x, y = (x - cx) / fx, (y[:, None] - cy) / fy
    z = torch.rsqrt(x * x + 1 + y * y)
    directions = torch.stack([x * z, y * z, z], -3).flatten(-2)
    rotation, origin = cam_to_world[..., :3, :3], cam_to_world[..., :3, 3:]
    moments = torch.linalg.cross(origin.expand_as(rotation), rotation, dim=-2)
    lines = torch.cat([moments, rotation], -2)
    if lines.device.type == "cpu" and not (lines.requires_grad or directions.requires_grad):
        # Filling so large an array is all the cost, and NumPy does it six times faster.
        rays = torch.from_numpy(lines.numpy() @ directions.numpy())
    else:
        rays = lines @ directions
    return rays.unflatten(-1, z.shape[-2:])


class _OpenClip:
    """Its reader keeps its place, so that the clip's next window needs no seek."""

    def __init__(self, clip: Clip, settings: WindowSettings, key: object) -> None:
        self.key, self.reader, self.windows = key, clip.open(), windows_of(clip, settings)
