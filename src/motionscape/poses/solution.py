"""What is stored about a segment: the cameras that a back end found, and the evidence for or against them."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

from motionscape.cameras import CameraModel, PixelMap, Trajectory
from motionscape.core.arrays import Array
from motionscape.timeline import Span

REFERENCE_SIZE_PX = 640  # evidence is in pixels of a picture whose long side is this
MIN_MOVE_PX = 1.5  # a path that shifts the scene by less is not told from standing still


@dataclass(frozen=True)
class Estimate:
    """A back end's cameras for consecutive frames, in one world of any scale and in pixels of the cropped proxy."""

    first: int  # frame, counted from the segment's start
    cam_to_world: Array  # N,4,4, all finite
    intrinsics: Array  # N,4
    camera_model: CameraModel
    distortion: Array
    focal_determined: bool = False  # by the motion, to within 5%; or given by the user
    readout: float = 0.0  # of a rolling shutter, in frame intervals; poses are those of the middle row
    fault: str = ""  # why the back end itself distrusts these frames
    may_zoom: bool = False  # the lens zooms in this shot, so the gate does not trust the focal length to be as given

    def take(self, rows: Span) -> Self:
        poses, intrinsics = self.cam_to_world[rows.rows], self.intrinsics[rows.rows]
        return replace(self, first=self.first + rows.start_frame, cam_to_world=poses, intrinsics=intrinsics)


@dataclass(frozen=True)
class Evidence:
    """For each frame, what the held-out tracks say. NaN where they say nothing."""

    support: Array  # tracks that come from the frame before and fit the cameras
    error_px: Array  # their median error, each given its best place in space
    jump_px: Array  # the median change of that error since the frame before
    scale_links: Array  # tracks whose depth is measured both before and after the frame
    scale_change: Array  # the log of the ratio of those two depths, less what noise could account for
    scale_drift: Array  # N,K: likely values of the log of the true speed over the path's, each up to a constant
    parallax_px: Array  # motion over the seconds around the frame that no turn explains
    flat_zoom: Array  # magnification over those seconds, where a turn and a zoom explain the motion as well
    excess_error: Array  # the error over those seconds, in multiples of the least that any cameras could leave
    wide_error_px: Array  # the median error in two far-off views of the points that a view between them places

    def take(self, rows: slice | Array) -> Self:
        return type(self)(**{name: values[rows] for name, values in vars(self).items()})


@dataclass(frozen=True)
class Piece:
    first: int  # frame, counted from the segment's start
    trajectory: Trajectory
    evidence: Evidence
    points: Array  # M,3 in the trajectory's world
    point_rows: Array  # M; a frame of the piece that sees each
    focal_determined: bool
    readout_s: float
    fault: str

    @property
    def span(self) -> Span:
        return Span(self.first, self.first + len(self.trajectory))


@dataclass(frozen=True)
class Solution:
    backend: str
    pieces: list[Piece]  # in order, with gaps where the back end found no cameras
    repeated: Array  # per frame: shows the same moment as the frame before
    overlay_mask: Array  # small, covering the whole frame
    overlay_share: float  # of the picture; NaN if the scene moved too little to tell
    picture_width: float  # without black bars, in the trajectories' pixels
    picture_height: float
    gap_reason: str  # why the frames outside the pieces have no cameras

    def mapped(self, pixel_map: PixelMap) -> Self:
        return replace(
            self,
            pieces=[replace(piece, trajectory=piece.trajectory.mapped(pixel_map)) for piece in self.pieces],
            picture_width=self.picture_width * pixel_map.scale[0],
            picture_height=self.picture_height * pixel_map.scale[1],
        )

    def save(self, path: Path) -> None:
        arrays = vars(self) | {"pieces": len(self.pieces)}
        for number, piece in enumerate(self.pieces):
            fields = vars(piece) | vars(piece.trajectory) | vars(piece.evidence)
            del fields["trajectory"], fields["evidence"]
            arrays |= {f"{number}.{name}": value for name, value in fields.items() if value is not None}
        np.savez_compressed(path, allow_pickle=False, **arrays)

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path) as file:
            arrays = {name: value if value.ndim else value.item() for name, value in file.items()}

        def fields(kind: type, prefix: str) -> dict:
            return {name: arrays[prefix + name] for name in kind.__annotations__ if prefix + name in arrays}

        pieces = [
            Piece(
                trajectory=Trajectory(**fields(Trajectory, f"{number}.")),
                evidence=Evidence(**fields(Evidence, f"{number}.")),
                **fields(Piece, f"{number}."),
            )
            for number in range(arrays["pieces"])
        ]
        arrays["pieces"] = pieces
        return cls(**fields(cls, ""))


def solution_path(folder: Path, span: Span) -> Path:
    """Where a segment's solution lies in a video's `trajectories` folder."""
    return folder / f"{span.start_frame}-{span.end_frame}.npz"


def depth_path(folder: Path, span: Span) -> Path:
    """A back end's `depth` maps, at its own scale, for the `depth_frames` counted from the segment's start."""
    return folder / f"{span.start_frame}-{span.end_frame}.depth.npz"


def solved_spans(folder: Path) -> list[Span]:
    return sorted({Span(*map(int, path.name.split(".")[0].split("-"))) for path in folder.glob("[0-9]*.npz")})
