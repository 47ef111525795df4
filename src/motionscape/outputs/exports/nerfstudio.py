"""nerfstudio's `transforms.json`: camera-to-world in OpenGL's axes, and pixel centres at halves."""

import json
from collections.abc import Iterator

import numpy as np

from motionscape.config.export import ExportSettings
from motionscape.core.owned_folder import OwnedFolder
from motionscape.outputs.exports.colmap import TO_CORNER_ORIGIN
from motionscape.outputs.exports.format import Format, Sample, line
from motionscape.windows import Window

OPENGL_TO_OPENCV = np.diag([1.0, -1, -1, 1])
CLOUD = "sparse_pc.ply"
PLY_PROPERTIES = ("float x", "float y", "float z", "uchar red", "uchar green", "uchar blue")


def write(folder: OwnedFolder, split: str, samples: Iterator[Sample], settings: ExportSettings) -> None:
    for sample in samples:
        scene = f"{split}/{sample.window.id}"
        transforms = _transforms(sample, sample.copy_images(folder, f"{scene}/images"))
        if points := list(map(line, *sample.window.cloud)):
            header = ["ply", "format ascii 1.0", f"element vertex {len(points)}"]
            header += [f"property {name}" for name in PLY_PROPERTIES]
            folder.write(f"{scene}/{CLOUD}", "\n".join([*header, "end_header", *points, ""]))
            transforms["ply_file_path"] = CLOUD
        folder.write(f"{scene}/transforms.json", json.dumps(transforms))


def _transforms(sample: Sample, names: list[str]) -> dict[str, object]:
    cameras, (width, height) = sample.cameras.mapped(TO_CORNER_ORIGIN), sample.window.framing.size
    is_fisheye = cameras.camera_model == "opencv_fisheye"
    terms = ("k1", "k2", "k3", "k4") if is_fisheye else ("k1", "k2", "p1", "p2", "k3")
    lenses = [dict(zip(("fl_x", "fl_y", "cx", "cy"), row, strict=True)) for row in cameras.intrinsics.tolist()]
    zooms = any(lens != lenses[0] for lens in lenses)
    frames = [
        {"file_path": f"images/{name}", "transform_matrix": pose, **(lens if zooms else {})}
        for name, pose, lens in zip(names, (cameras.cam_to_world @ OPENGL_TO_OPENCV).tolist(), lenses, strict=True)
    ]
    return {
        "camera_model": "OPENCV_FISHEYE" if is_fisheye else "OPENCV",
        "w": width,
        "h": height,
        **({} if zooms else lenses[0]),
        **dict(zip(terms, cameras.distortion.tolist(), strict=False)),
        "frames": frames,
    }


def _refusal(window: Window, settings: ExportSettings) -> str | None:
    """nerfstudio divides by the largest translation."""
    return (
        None
        if window.cameras and np.abs(window.cameras.cam_to_world[:, :3, 3]).max() > 1e-6
        else "camera stays in place"
    )


FORMAT = Format(write, media="images", refusal=_refusal)
