"""`motionscape verify`: checks that a dataset or release is whole and agrees with itself."""

import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from motionscape.cameras import Trajectory
from motionscape.core.errors import InputError
from motionscape.core.layout import Layout
from motionscape.core.progress import progress
from motionscape.core.terminal import printable
from motionscape.outputs.release.package import CHECKSUMS, CROISSANT, METADATA, Package, Row
from motionscape.video.source import SourceVideo

CHECKED = ("clip_id", "file_name", "cameras", "frames", "width", "height", "video_sha256", "cameras_sha256")
MOST_SHOWN = 50


@dataclass
class Verification:
    root: Path
    clips: int
    problems: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        if not self.problems:
            return f"{self.root} is sound. Clips checked: {self.clips:,}."
        more = ["and more"] * (len(self.problems) > MOST_SHOWN)
        lines = [f"  {printable(problem)}" for problem in [*self.problems[:MOST_SHOWN], *more]]
        return "\n".join([f"Problems in {self.root}: {len(self.problems):,}.", *lines])


def verify(path: Path) -> Verification:
    """`path` is a dataset, a release or a run's output folder. A format that can't be read raises RunError."""
    package = Package(path, Layout(path).dataset)
    result, listed, seen = Verification(package.root, package.clips), package.checksums(), set()
    if (package.root / CROISSANT).exists() and METADATA not in listed:
        result.problems.append(f"{CHECKSUMS} is missing, or does not list {METADATA}")
    for row in progress(package.rows(CHECKED), package.clips, "clips"):
        if row["clip_id"] in seen:
            result.problems.append(f"{row['clip_id']} stands twice in {METADATA}")
        seen.add(row["clip_id"])
        for name, checksum, check in (
            (row["file_name"], row["video_sha256"], video_faults),
            (row["cameras"], row["cameras_sha256"], camera_faults),
        ):
            if name is not None:
                fault = package.fault_of(name, checksum)
                is_there = fault is None or "checksum" in fault
                faults = [fault] * bool(fault) + (list(check(package.root / name, row)) if is_there else [])
                result.problems += [f"{name} {fault}" for fault in faults]
                if listed.get(name) == checksum:
                    listed.pop(name, None)
    result.problems += [f"{name} {fault}" for name, sum_ in listed.items() if (fault := package.fault_of(name, sum_))]
    return result


def video_faults(path: Path, row: Row) -> Iterator[str]:
    try:
        with SourceVideo(path) as video:
            size, frames = (video.stream.width, video.stream.height), sum(1 for _ in video.packets())
    except InputError as fault:
        yield f"can't be read: {fault}"
        return
    if frames != row["frames"]:
        yield f"has {frames} frames, and its row says {row['frames']}"
    if size != (row["width"], row["height"]):
        yield f"is {size[0]}×{size[1]}, and its row says {row['width']}×{row['height']}"


def camera_faults(path: Path, row: Row) -> Iterator[str]:
    try:
        cameras, frames = Trajectory.load(path), row["frames"]
    except (ValueError, TypeError, KeyError, EOFError, NotImplementedError, zipfile.BadZipFile, zlib.error):
        yield "can't be read as cameras"
        return
    for name, shape in (("cam_to_world", (4, 4)), ("intrinsics", (4,)), ("scene_depth", ()), ("time_s", ())):
        values = getattr(cameras, name)
        if values.shape != (frames, *shape):
            yield f"has {name} of shape {values.shape}, for a clip of {frames} frames"
            return
        if values.dtype.kind not in "fiu" or not np.isfinite(values).all():
            yield f"has {name} that is not all finite numbers"
            return
    if not np.allclose(cameras.cam_to_world[:1], np.eye(4), atol=1e-6):
        yield "does not start at the identity"
