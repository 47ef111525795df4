"""TUM trajectories: camera-to-world, with the quaternion's scalar last."""

from collections.abc import Iterator

from scipy.spatial.transform import Rotation

from motionscape.config.export import ExportSettings
from motionscape.core.owned_folder import OwnedFolder
from motionscape.outputs.exports.format import Format, Sample, line, only_pinholes


def write(folder: OwnedFolder, split: str, samples: Iterator[Sample], settings: ExportSettings) -> None:
    for sample in samples:
        cameras, name = sample.cameras, f"{split}/{sample.window.id}"
        times, positions = cameras.time_s[:, None], cameras.cam_to_world[:, :3, 3]
        quat_xyzw = Rotation.from_matrix(cameras.cam_to_world[:, :3, :3]).as_quat(canonical=True)
        poses, lenses = map(line, times, positions, quat_xyzw), map(line, times, cameras.intrinsics)
        folder.write(f"{name}.tum", "\n".join(["# timestamp tx ty tz qx qy qz qw", *poses, ""]))
        folder.write(f"{name}.intrinsics", "\n".join(["# timestamp fx fy cx cy", *lenses, ""]))
        if sample.media:
            folder.copy(f"{name}.mp4", sample.media)


FORMAT = Format(write, adapt=only_pinholes)
