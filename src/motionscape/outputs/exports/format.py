"""What an export format is, and what its writer is given."""

import io
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import numpy as np

from motionscape.cameras import Trajectory
from motionscape.config.export import ExportSettings
from motionscape.core.owned_folder import OwnedFolder
from motionscape.windows import Window

Media = Literal["video", "images"]


@dataclass(frozen=True)
class Sample:
    window: Window
    media: Path | None  # its video, or its folder of images; None if the dataset has no video

    @property
    def cameras(self) -> Trajectory:
        assert self.window.cameras, "a format that needs cameras is refused when poses are off"
        return self.window.cameras

    @property
    def video(self) -> Path:
        assert self.media, "a format that needs video is refused when there is none"
        return self.media

    def copy_images(self, folder: OwnedFolder, into: str) -> list[str]:
        """Returns their names, in the order of the frames."""
        names = [image_name(row) for row in range(len(self.window))]
        for name in names:
            folder.copy(f"{into}/{name}", self.video / name)
        return names

    def camera_file(self) -> bytes:
        """An `.npz` like the dataset's. Every one has the same keys and types, as loaders that infer them need."""
        cameras = self.cameras
        up = np.full(3, np.nan) if cameras.up is None else cameras.up
        cameras = replace(cameras, up=up, distortion=cameras.distortion if len(cameras.distortion) else np.zeros(4))
        frames = self.window.clip["start_frame"] + self.window.rows
        np.savez_compressed(file := io.BytesIO(), allow_pickle=False, **vars(cameras), source_frames=frames)
        return file.getvalue()


@dataclass(frozen=True)
class Format:
    # Writes one split's samples into the subfolder of that name.
    write: Callable[[OwnedFolder, str, Iterator[Sample], ExportSettings], None]
    media: Media = "video"
    adapt: Callable[[ExportSettings], ExportSettings] = lambda settings: settings
    refusal: Callable[[Window, ExportSettings], str | None] = lambda window, settings: None


def only_pinholes(settings: ExportSettings) -> ExportSettings:
    return settings.model_copy(update={"undistort": True})


def image_name(row: int) -> str:
    return f"{row:06d}.jpg"


def line(*values: Iterable[float]) -> str:
    """Numbers between single spaces, as the text formats all want them."""
    return " ".join(f"{value + 0.0:.10g}" for group in values for value in group)
