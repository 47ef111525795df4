"""Scores what one generator made of one case."""

from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np

from motionscape.cameras import PixelMap, Trajectory
from motionscape.core.arrays import Image
from motionscape.core.files import read_json, sha256, write_json
from motionscape.core.store import Store
from motionscape.core.versions import VERSIONS
from motionscape.outputs.experiments.continuation import metrics
from motionscape.outputs.experiments.continuation.cases import Case
from motionscape.outputs.experiments.continuation.generators import TRUTH, Generator, Size
from motionscape.outputs.experiments.continuation.networks import Networks
from motionscape.outputs.experiments.pictures import grey, scaled
from motionscape.poses.recover import recover_trajectory
from motionscape.stages.flow.fields import size_of
from motionscape.video.writer import write_video

PREVIEW_WIDTH = 416


@dataclass(frozen=True)
class Scores:
    """Over one range of frames."""

    values: dict[str, float]  # by metric; one that could not be measured is left out
    features: list[float] | None  # for FVD


@dataclass(frozen=True)
class Result:
    ranges: dict[str, Scores]  # `future`, and `target` with the overlap before it
    tracked: bool | None  # whether a camera path could be recovered; None if none could from the true frames
    preview: Path = Path("preview.mp4")


@dataclass(frozen=True)
class Scorer:
    overlap_frames: int
    width: int
    networks: Networks
    store: Store
    _true_paths: dict[str, Trajectory | None] = field(default_factory=dict)

    def result(self, generator: Generator, case: Case) -> Result | None:
        if (frames_key := generator.key(case)) is None:
            return None
        cameras = sha256(case.cameras_file) if case.cameras_file.exists() else None
        key = frames_key, cameras, self.overlap_frames, self.width, self.networks.key, VERSIONS["continuation"]
        folder = self.store.fetch("scores", case.info.content_hash, key, "", partial(self._write, generator, case))
        result = read_json(folder / "result.json", Result)
        return Result(result.ranges, result.tracked, folder / result.preview)

    def _write(self, generator: Generator, case: Case, folder: Path) -> None:
        size, future = _fitted(case.info.size, self.width), case.info.future_frames
        observed = case.last_observed(max(self.overlap_frames, 1), size)
        true, frames = observed + case.future(size), lined_up(generator.frames(case, size), observed, future)

        series = {"psnr": list(map(metrics.psnr, frames, true)), "ssim": list(map(metrics.ssim, frames, true))}
        if (distances := self.networks.lpips(frames, true)) is not None:
            series["lpips"] = distances.tolist()
        of_pairs = dict(zip(("warping_error", "warped_share", "flow"), metrics.warping(frames).T, strict=True))
        # The dataset's own path would be a worse reference: it comes from other tracks, with another unit of depth.
        if case.info.content_hash not in self._true_paths:
            self._true_paths[case.info.content_hash] = _tracked(case, true[-future - 1 :])
        path, tracked = {}, None
        if true_path := self._true_paths[case.info.content_hash]:
            found = true_path if generator is TRUTH else _tracked(case, [observed[-1], *frames[-future:]])
            path, tracked = metrics.camera_errors(found, true_path) if found else {}, found is not None

        def over_last(count: int) -> Scores:
            parts = {name: np.array(values[-count:]) for name, values in series.items()}
            parts |= {name: values[1 - count :] for name, values in of_pairs.items()}
            means = {name: float(np.nanmean(values)) for name, values in parts.items() if not np.isnan(values).all()}
            return Scores(means | path, self.networks.video_features(frames[-count:]))

        result = Result({"future": over_last(future), "target": over_last(future + self.overlap_frames)}, tracked)
        write_json(folder / "result.json", Result, result)
        small = _fitted(size, PREVIEW_WIDTH)
        write_video(folder / result.preview, (scaled(frame, small) for frame in frames), case.info.fps)


def lined_up(generated: list[Image], observed: list[Image], future_frames: int) -> list[Image]:
    """A frame for each observed and future one. Real frames fill in for observed ones that it didn't repeat."""
    length = len(observed) + future_frames
    return observed[: max(length - len(generated), 0)] + generated[-length:]


def _tracked(case: Case, frames: list[Image]) -> Trajectory | None:
    """The path through the last observed frame and the future ones, with the dataset's lens."""
    if case.cameras is None:
        return None
    lens = case.cameras.lens(-len(frames)).mapped(PixelMap.resize(case.info.size, size_of(frames[0])))
    return recover_trajectory(map(grey, frames), np.arange(len(frames)) / case.info.fps, lens).trajectory


def _fitted(size: Size, most_width: int) -> Size:
    width = min(size[0], most_width)
    return width, 2 * round(size[1] * width / size[0] / 2)
