"""RealEstate10K as CameraCtrl loads it: world-to-camera matrices, and intrinsics as shares of the picture."""

import json
from collections.abc import Iterator

import numpy as np

from motionscape.cameras import invert
from motionscape.config.export import ExportSettings
from motionscape.core.owned_folder import OwnedFolder
from motionscape.outputs.exports.format import Format, Sample, line, only_pinholes


def write(folder: OwnedFolder, split: str, samples: Iterator[Sample], settings: ExportSettings) -> None:
    index = []
    for sample in samples:
        name = sample.window.id
        video, poses = f"video_clips/{name}.mp4", f"pose_files/{name}.txt"
        folder.copy(f"{split}/{video}", sample.video)
        folder.write(f"{split}/{poses}", pose_file(sample))
        index.append({"clip_name": name, "clip_path": video, "pose_file": poses, "caption": sample.window.caption})
    folder.write(f"{split}/annotations.json", json.dumps(index, indent=1))


def pose_file(sample: Sample) -> str:
    cameras, clip = sample.cameras, sample.window.clip
    intrinsics = (cameras.intrinsics + np.array([0, 0, 0.5, 0.5])) / np.tile(sample.window.framing.size, 2)
    source_time_us = np.round(1e6 * (clip["start_s"] + clip.true_time_s[sample.window.rows])).astype(int)
    rows = (
        f"{time_us} {line(lens, (0, 0), world_to_cam[:3].ravel())}"
        for time_us, lens, world_to_cam in zip(source_time_us, intrinsics, invert(cameras.cam_to_world), strict=True)
    )
    return "\n".join([" ".join((clip["url"] or clip["source"]).split()), *rows, ""])


FORMAT = Format(write, adapt=only_pinholes)
