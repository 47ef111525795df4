"""What continues a case: the truth itself, two baselines, and the outputs that a model left in a folder."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Protocol

import numpy as np

from motionscape.config.experiments import Condition, ContinuationSettings
from motionscape.core.arrays import Image
from motionscape.core.errors import InputError, RunError
from motionscape.core.files import sha256
from motionscape.outputs.experiments.continuation.cases import COSMOS_CONTEXT_FRAMES, Case
from motionscape.outputs.experiments.pictures import grey, image_sequences, read_image, read_video, scaled
from motionscape.sources.folders import VIDEO_SUFFIXES
from motionscape.stages.flow.dis import Chain
from motionscape.stages.flow.fields import pulled_back, resized

Size = tuple[int, int]


class Generator(Protocol):
    """One generator under one condition: a row of the table."""

    @property
    def name(self) -> str: ...

    @property
    def condition(self) -> Condition: ...

    def key(self, case: Case) -> object | None:
        """All that decides its frames besides the case and the code. None if it has none for this case."""

    def frames(self, case: Case, size: Size) -> list[Image]:
        """Ending on the last future frame. Any before the first future frame are its copies of observed ones."""


def hold(case: Case, size: Size) -> list[Image]:
    return case.last_observed(1, size) * case.info.future_frames


def extrapolate(case: Case, size: Size) -> list[Image]:
    """The last frame, carried on by the flow field of as many as Cosmos sees."""
    seen = case.last_observed(COSMOS_CONTEXT_FRAMES, size)
    step_back = resized(Chain().follow([grey(frame) for frame in reversed(seen)]).flow, size) / (len(seen) - 1)
    way_back, frames = np.zeros_like(step_back), []
    for _ in range(case.info.future_frames):
        way_back += pulled_back(step_back, way_back)
        frames.append(pulled_back(seen[-1], way_back))
    return frames


@dataclass(frozen=True)
class Computed:
    name: str
    continuation: Callable[[Case, Size], list[Image]]
    condition: Condition = "none"

    def key(self, case: Case) -> object:
        return self.name

    def frames(self, case: Case, size: Size) -> list[Image]:
        return self.continuation(case, size)


TRUTH = Computed("truth", Case.future)
BASELINES = (Computed("hold", hold), Computed("extrapolate", extrapolate))


@dataclass(frozen=True)
class Folder:
    name: str
    condition: Condition
    roots: Sequence[Path]
    context_frames: int

    def key(self, case: Case) -> object | None:
        files = self._files(case)
        return (self.context_frames, [sha256(file) for file in files]) if files else None

    def frames(self, case: Case, size: Size) -> list[Image]:
        files, needed = self._files(case), self.context_frames + case.info.future_frames
        try:
            images = read_video(files[0]) if len(files) == 1 else map(read_image, files)
            frames = [scaled(image, size) for image in islice(images, needed)]
        except InputError as fault:
            raise RunError(f"In {files[0].parent}, {fault}.") from fault
        if len(frames) < needed:
            raise RunError(
                f"{self.name} has {len(frames)} frames for {self.condition}/{case.name}, but {self.context_frames} "
                f"context frames and {case.info.future_frames} future ones make {needed}."
            )
        return frames

    def _files(self, case: Case) -> list[Path]:
        for stem in (root / self.condition / case.name for root in self.roots):
            videos = [file for suffix in sorted(VIDEO_SUFFIXES) if (file := stem.with_suffix(suffix)).is_file()]
            outputs = [[video] for video in videos] + list(image_sequences(stem.glob("*")).values())
            if len(outputs) > 1:
                raise RunError(f"{stem} has several outputs: {outputs[0][0].name} and {outputs[1][0].name}. Keep one.")
            if outputs:
                return outputs[0]
        return []


def chosen_generators(settings: ContinuationSettings, cases: list[Case], cosmos: Sequence[Path]) -> list[Generator]:
    generators: list[Generator] = [TRUTH, *(each for each in BASELINES if each.name in settings.generators)]
    conditions = list(dict.fromkeys(settings.conditions))
    if "cosmos" in settings.generators:
        generators += [Folder("cosmos", condition, cosmos, COSMOS_CONTEXT_FRAMES) for condition in conditions]
    for name, outputs in settings.folders.items():
        rows = [Folder(name, condition, [outputs.path], outputs.context_frames) for condition in conditions]
        if not (rows := [row for row in rows if any(row.key(case) for case in cases)]):
            example = outputs.path / conditions[0] / f"{cases[0].name}.mp4"
            raise RunError(f"experiments.continuation.folders.{name} holds no output for any case, such as {example}.")
        generators += rows
    return generators


def label(generator: Generator) -> str:
    if isinstance(generator, Computed):
        return generator.name
    as_words = (generator.name, generator.condition) == ("cosmos", "pose")
    return f"{generator.name}: {'pose, as a motion description' if as_words else generator.condition}"
