"""Pose files as other tools write them."""

import numpy as np
from scipy.spatial.transform import Rotation


def tum_text(stamps, cam_to_world):
    rows = np.column_stack([stamps, cam_to_world[:, :3, 3], Rotation.from_matrix(cam_to_world[:, :3, :3]).as_quat()])
    return "".join(" ".join(f"{value:.9f}" for value in row) + "\n" for row in rows)


def write_vipe(folder, name, frames, cam_to_world, intrinsics, camera_type="PINHOLE"):
    for kind, values in (("pose", cam_to_world), ("intrinsics", intrinsics)):
        (folder / kind).mkdir(parents=True, exist_ok=True)
        np.savez(folder / kind / f"{name}.npz", data=values.astype(np.float32), inds=frames)
    (folder / "intrinsics" / f"{name}_camera.txt").write_text("".join(f"{frame}: {camera_type}\n" for frame in frames))
    return folder / "pose" / f"{name}.npz"
