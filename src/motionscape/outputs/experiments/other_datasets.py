"""The mean flow of a dataset that was not curated here: every frame of every video or image sequence counts."""

import os
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path

import numpy as np

from motionscape.config.experiments import OtherDataset
from motionscape.core.arrays import Image
from motionscape.core.errors import InputError, RunError
from motionscape.core.files import read_json, sha256, write_json
from motionscape.core.hashing import digest
from motionscape.core.layout import VideoFiles
from motionscape.core.progress import progress
from motionscape.core.store import Store
from motionscape.core.versions import VERSIONS
from motionscape.flow_pairs import FlowPairs
from motionscape.outputs.experiments.files import files_in
from motionscape.outputs.experiments.pictures import grey, image_sequences, read_image, scaled
from motionscape.outputs.experiments.sampling import drawn
from motionscape.records.proxy import Crop, Proxy
from motionscape.sources.folders import VIDEO_SUFFIXES
from motionscape.stages.flow.estimator import Estimator, Frames, ProxyFrames
from motionscape.stages.flow.fields import size_of
from motionscape.stages.flow.stage import measure
from motionscape.stages.ingest.stage import ingest, proxy_size
from motionscape.timeline import Timeline


@dataclass(frozen=True)
class DatasetFlow:
    name: str
    estimator: str
    clips: dict[str, float]
    left_out: dict[str, str]  # and why


@dataclass(frozen=True)
class ImageFrames:
    files: list[Path]
    most_pixels: int

    def rgb(self, numbers: Iterable[int]) -> Iterator[Image]:
        for number in numbers:
            image = read_image(self.files[number])
            yield scaled(image, proxy_size(size_of(image), self.most_pixels))

    def grey(self, numbers: Iterable[int]) -> Iterator[Image]:
        return map(grey, self.rgb(numbers))


@dataclass(frozen=True)
class Surveyor:
    estimator: Estimator
    proxy_pixels: int
    store: Store

    def survey(self, name: str, dataset: OtherDataset, sample: int | None, seed: int) -> DatasetFlow:
        listed, clips, left_out = list_clips(name, dataset), {}, {}
        chosen = drawn(listed, str, sample, seed)
        for clip in progress(chosen, len(chosen), "clips"):
            content = digest([sha256(file) for file in listed[clip]])
            key = (
                dataset.fps,
                self.proxy_pixels,
                self.estimator.name,
                self.estimator.key,
                VERSIONS["flow_of_other_dataset"],
            )
            try:
                path = self.store.fetch("flow", content, key, ".json", partial(self._write, listed[clip], dataset.fps))
                clips[clip] = read_json(path, float)
            except InputError as fault:
                left_out[clip] = str(fault)
        return DatasetFlow(name, self.estimator.name, clips, left_out)

    def _write(self, files: list[Path], fps: float | None, path: Path) -> None:
        if len(files) > 1 and fps:
            return self._measure(ImageFrames(files, self.proxy_pixels), Timeline(np.arange(len(files) + 1) / fps), path)
        with tempfile.TemporaryDirectory(dir=path.parent) as scratch:  # only the number is worth keeping
            ingest(files[0], VideoFiles(Path(scratch)), Store(Path(scratch)), self.proxy_pixels)
            proxy = Proxy(VideoFiles(Path(scratch)))
            if proxy.info.fault:
                raise InputError(proxy.info.fault)
            return self._measure(ProxyFrames(proxy, Crop(0, 0, *proxy.info.proxy_size)), proxy.timeline, path)

    def _measure(self, frames: Frames, timeline: Timeline, path: Path) -> None:
        pairs = FlowPairs(self.estimator.name, measure(frames, timeline, timeline.whole, self.estimator))
        if not isinstance(mean := pairs.columns(timeline.whole)["flow_mean"], float):
            raise InputError("it has only one frame")
        write_json(path, float, mean)


def list_clips(name: str, dataset: OtherDataset) -> dict[str, list[Path]]:
    """Each video, as a list of one file, and each image sequence, by its path in the folder."""
    setting, root = f"experiments.flow_statistics.datasets.{name}", dataset.path
    files = [file for file in files_in(root) if fnmatchcase(file.relative_to(root).as_posix(), dataset.match)]
    videos = {file: [file] for file in files if file.suffix.lower() in VIDEO_SUFFIXES}
    sequences = image_sequences(files)
    if not videos and not sequences:
        raise RunError(f"{setting}: there are no videos or numbered images in {root} that match {dataset.match!r}.")
    if sequences and not dataset.fps:
        raise RunError(
            f"{setting} has numbered images ({min(sequences)}). State their fps, or leave them out by match."
        )
    return {
        os.fsencode(path.relative_to(root).as_posix()).decode(errors="replace"): group
        for path, group in (videos | sequences).items()
    }
