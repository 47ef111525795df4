"""Down-weights observations that were blurred, or whose track was then lost."""

import numpy as np

from motionscape.core.arrays import Array
from motionscape.poses.tracking.templates import CORNER_SIGMA_PX
from motionscape.poses.tracking.tracks import SQRT_INFO, Tracks

HARMLESS_PX = 2.0  # change of the picture's speed, per frame
SLIDE = 0.12  # of any further change
EDGE_PX, YOUNG_FRAMES, LOST_WEIGHT = 10, 6, 0.25


def downweight_blurred(tracks: Tracks, step_px: Array) -> None:
    """A point slides along its streak, the farther the faster the picture moves than when its track was sharpest."""
    harmless = HARMLESS_PX + 4 * np.median(step_px)  # a shot that is always fast has nothing sharper to prefer
    for some in map(tracks.take, tracks.batches()):
        track, frame, row = some.flat()
        speed = np.maximum(step_px[frame], step_px[np.minimum(frame + 1, len(step_px) - 1)])
        slowest = np.full(len(some), np.inf)
        np.minimum.at(slowest, track, speed)
        slide = SLIDE * (speed - slowest[track] - harmless)
        blurred = slide > 0
        row, along = row[blurred], some.velocities()[blurred]
        along /= np.linalg.norm(along, axis=1, keepdims=True) + 1e-9
        sqrt_info = tracks.samples[row, SQRT_INFO][:, [0, 1, 1, 2]].reshape(-1, 2, 2).astype(float)
        information = sqrt_info @ sqrt_info
        pull = np.einsum("nij,nj->ni", information, along)
        gain = 1 / ((CORNER_SIGMA_PX / slide[blurred]) ** 2 + (pull * along).sum(axis=1))
        xx, xy, _, yy = (information - np.einsum("n,ni,nj->nij", gain, pull, pull)).reshape(-1, 4).T
        root = np.sqrt(np.maximum(xx * yy - xy * xy, 0))
        tracks.samples[row, SQRT_INFO] = (np.stack([xx + root, xy, yy + root]) / np.sqrt(xx + yy + 2 * root + 1e-20)).T


def downweight_lost(tracks: Tracks) -> None:
    """A track that is lost in plain view was going astray at its end; if lost young, it may never have held."""
    last = tracks.xy(tracks.end - 1)
    ahead = last + 1.5 * (last - tracks.xy(tracks.end - 2))
    in_view = ((ahead > EDGE_PX) & (ahead < np.subtract(tracks.size, EDGE_PX))).all(axis=1)
    lost = tracks.take(in_view & (tracks.end < tracks.frames))
    suspect = lost.clipped(np.where(lost.count < YOUNG_FRAMES, 0, lost.end - 1), lost.end)
    tracks.samples[suspect.flat()[2], SQRT_INFO] *= LOST_WEIGHT
