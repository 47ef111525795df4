"""COLMAP text models: world-to-camera, the quaternion's scalar first, and pixel centres at halves."""

from collections.abc import Iterator

import numpy as np
from scipy.spatial.transform import Rotation

from motionscape.cameras import Lens, PixelMap, invert
from motionscape.config.export import ExportSettings
from motionscape.core.owned_folder import OwnedFolder
from motionscape.outputs.exports.format import Format, Sample, line

TO_CORNER_ORIGIN = PixelMap(offset=(0.5, 0.5))


def write(folder: OwnedFolder, split: str, samples: Iterator[Sample], settings: ExportSettings) -> None:
    for sample in samples:
        scene = f"{split}/{sample.window.id}"
        names = sample.copy_images(folder, f"{scene}/images")
        for name, lines in _model(sample, names).items():
            folder.write(f"{scene}/sparse/0/{name}.txt", "".join(f"{text}\n" for text in lines))


def _model(sample: Sample, names: list[str]) -> dict[str, list[str]]:
    cameras, size = sample.cameras.mapped(TO_CORNER_ORIGIN), sample.window.framing.size
    _, firsts, lens_of = np.unique(cameras.intrinsics, axis=0, return_index=True, return_inverse=True)
    world_to_cam = invert(cameras.cam_to_world)
    quat_wxyz = Rotation.from_matrix(world_to_cam[:, :3, :3]).as_quat(canonical=True, scalar_first=True)
    poses = map(line, quat_wxyz, world_to_cam[:, :3, 3])
    return {
        "cameras": [f"{number} {_camera(cameras.lens(row), size)}" for number, row in enumerate(firsts, 1)],
        # Each image has a second line, for its 2D points, which is empty.
        "images": [f"{row + 1} {pose} {lens_of[row] + 1} {names[row]}\n" for row, pose in enumerate(poses)],
        "points3D": [f"{number} {point} -1" for number, point in enumerate(map(line, *sample.window.cloud), 1)],
    }


def _camera(lens: Lens, size: tuple[int, int]) -> str:
    if lens.camera_model == "opencv_fisheye":
        model, terms = "OPENCV_FISHEYE", 4
    elif lens.distortion[4:].any():
        model, terms = "FULL_OPENCV", 8
    else:
        model, terms = ("OPENCV", 4) if lens.distortion.any() else ("PINHOLE", 0)
    return f"{model} {line(size, lens.intrinsics, np.pad(lens.distortion, (0, terms))[:terms])}"


FORMAT = Format(write, media="images")
