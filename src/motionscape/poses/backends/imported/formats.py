"""Reading TUM files and ViPE's results."""

import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from motionscape.core.arrays import Array
from motionscape.core.errors import InputError
from motionscape.poses.backends.imported.pose_folder import vipe_lens_files
from motionscape.timeline import Timeline, nearest

MALFORMED = "the pose file is malformed"
MISTIMED = "the pose file's times don't fit the video"
TUM_ROW = "timestamp tx ty tz qx qy qz qw"
ROUNDING_S = 0.006  # of timestamps with two decimals


class PoseFileError(InputError):
    """`reason` is for the ledger, and the message for the user."""

    def __init__(self, reason: str, message: str) -> None:
        super().__init__(message)
        self.reason = reason


@dataclass(frozen=True)
class GivenPoses:
    time_s: Array  # rising, on the video's timeline; exactly a frame's time where a pose is that frame's
    cam_to_world: Array
    intrinsics: Array | None = None  # N,4 of a pinhole lens in the clip's pixels


def read_poses(path: Path, timeline: Timeline, size: tuple[int, int]) -> GivenPoses:
    return _read_vipe(path, timeline, size) if path.suffix == ".npz" else _read_tum(path, timeline)


def read_tum_rows(path: Path) -> tuple[Array, Array]:
    """Timestamps as written, and cam_to_world; which is NaN where the file says that tracking was lost."""
    rows: list[list[float]] = []
    for number, line in enumerate(path.read_text(encoding="utf-8-sig", errors="replace").splitlines(), 1):
        words = line.partition("#")[0].replace(",", " ").split()
        if not words or (not rows and [word.lower() for word in words[1:]] == TUM_ROW.split()[1:]):
            continue
        try:
            rows.append(_tum_row(words, rows[-1][0] if rows else -np.inf))
        except ValueError as error:
            message = f"{path}, line {number}: {error}. A row is `{TUM_ROW}`, in UTF-8."
            raise PoseFileError(MALFORMED, message) from None
    table = np.array(rows).reshape(-1, 8)
    found = np.isfinite(table).all(axis=1) & table[:, 4:].any(axis=1)
    if not found.any():
        raise PoseFileError(MALFORMED, f"{path} holds no pose.")
    poses = np.full((len(table), 4, 4), np.nan)
    poses[found] = np.eye(4)
    poses[found, :3, :3], poses[found, :3, 3] = Rotation.from_quat(table[found, 4:]).as_matrix(), table[found, 1:4]
    return table[:, 0], poses


def _tum_row(words: list[str], earlier: float) -> list[float]:
    if len(words) != 8:
        raise ValueError(f"it has {len(words)} values instead of 8")
    row = [float(word) for word in words]
    if not earlier < row[0] < np.inf:
        raise ValueError(f"the timestamp {words[0]} is not later than the one before")
    if any(row[4:]) and abs((length := np.linalg.norm(row[4:])) - 1) > 0.02:
        raise ValueError(f"the quaternion has the length {length:.3g} instead of 1")
    return row


def _read_tum(path: Path, timeline: Timeline) -> GivenPoses:
    stamps, poses = read_tum_rows(path)
    time_s, seconds = timeline.time_s, timeline.seconds(timeline.whole)
    found = np.isfinite(poses[:, 0, 0])
    stamps, poses = stamps[found], poses[found]
    if len(found) == len(timeline):
        stamps = time_s[found]
    elif stamps[-1] > seconds + 1 and stamps[0] >= 0 and stamps[-1] < len(timeline) and not (stamps % 1).any():
        stamps = time_s[stamps.astype(int)]
    elif stamps[0] < -1 or stamps[-1] > seconds + 1:
        raise PoseFileError(
            MISTIMED,
            f"{path} has {len(found)} rows from {stamps[0]:.10g} to {stamps[-1]:.10g}, but the video has "
            f"{len(timeline)} frames in {seconds:.3f} s. Give seconds from its first frame, frame numbers from 0, "
            "or a row for every frame.",
        )
    else:
        frame_s = time_s[nearest(time_s, stamps)]
        if np.abs(stamps - frame_s).max() <= ROUNDING_S and np.diff(frame_s).all():
            stamps = frame_s
    return GivenPoses(stamps, poses)


def _read_vipe(path: Path, timeline: Timeline, size: tuple[int, int]) -> GivenPoses:
    frames, poses = _read_arrays(path, (4, 4))
    if frames[0] < 0 or frames[-1] >= len(timeline):
        message = f"{path} has frames {frames[0]} to {frames[-1]}, but the video has only 0 to {len(timeline) - 1}."
        raise PoseFileError(MISTIMED, message)
    turns = poses[:, :3, :3]
    if np.abs(turns @ turns.mT - np.eye(3)).max() > 0.02 or np.linalg.det(turns).min() < 0:
        raise PoseFileError(MALFORMED, f"{path} holds matrices that are not rigid transforms.")
    poses[:, :3, :3], poses[:, 3] = Rotation.from_matrix(turns).as_matrix(), (0, 0, 0, 1)
    return GivenPoses(timeline.time_s[frames], poses, _vipe_intrinsics(path, frames, size))


def _vipe_intrinsics(poses: Path, frames: Array, size: tuple[int, int]) -> Array | None:
    """None unless they are a pinhole's. Other lenses are estimated, in a model that OpenCV knows."""
    path, types = vipe_lens_files(poses)
    lines = types.read_text(encoding="utf-8-sig", errors="replace").splitlines() if types.exists() else []
    if not path.exists() or any(line.strip() and not line.strip().endswith("PINHOLE") for line in lines):
        return None
    known, values = _read_arrays(path, (4,))
    if values.min() <= 0:
        raise PoseFileError(MALFORMED, f"{path} holds intrinsics that are not positive.")
    # ViPE puts the principal point at half the size, which gives away a run on a smaller copy of the video.
    across, down = np.divide(size, 2 * np.median(values[:, 2:], axis=0))
    if abs(across - 1) > 0.15 and abs(across / down - 1) < 0.02:
        values *= (across, down, across, down)
    return np.column_stack([np.interp(frames, known, column) for column in values.T]) - (0, 0, 0.5, 0.5)


def _read_arrays(path: Path, shape: tuple[int, ...]) -> tuple[Array, Array]:
    """Rising frames and their values, without those that are not finite."""
    wanted = f"{path} should hold `inds`, N distinct frame numbers, and `data`, {' by '.join(map(str, ('N', *shape)))}"
    try:
        with np.load(path) as file:
            frames, values = file["inds"].astype(float), file["data"].astype(float)
    except (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile, zlib.error):
        raise PoseFileError(MALFORMED, f"{wanted}, as a whole .npz file.") from None
    distinct, rows = np.unique(frames, return_index=True)
    if frames.shape != distinct.shape or values.shape != (len(frames), *shape) or (frames % 1).any():
        raise PoseFileError(MALFORMED, f"{wanted}. Their shapes are {frames.shape} and {values.shape}.")
    rows = rows[np.isfinite(values[rows]).all(axis=tuple(range(1, values.ndim)))]
    if not len(rows):
        raise PoseFileError(MALFORMED, f"{path} holds no finite row.")
    return frames[rows].astype(int), values[rows]
