"""The `local` back end."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, islice
from pathlib import Path

import numpy as np

from motionscape.config.caption import DRONE_FLIGHT, CaptionSettings
from motionscape.core.hashing import digest
from motionscape.core.progress import progress
from motionscape.core.store import DESCRIPTIONS, Store
from motionscape.core.versions import VERSIONS
from motionscape.models.clip import Clip
from motionscape.models.weights import Weights
from motionscape.records.caption_windows import CaptionWindow
from motionscape.records.proxy import Proxy
from motionscape.stages.captions.describer import Description, describe
from motionscape.stages.captions.judge import Judge, make_judge
from motionscape.stages.captions.phrases import BANNED_WORDS
from motionscape.stages.captions.windows import NOT_VALID, UNUSABLE, Window
from motionscape.stages.captions.writer import Writer

WEATHER_REACH = 3  # windows on each side, within the shot, that have half the say


@dataclass
class LocalCaptioner:
    settings: CaptionSettings
    weights: Weights
    clip: Clip
    clip_revision: str
    store: Store

    def caption(self, proxy: Proxy, windows: Sequence[Window]) -> list[CaptionWindow]:
        entries = {
            window: (DESCRIPTIONS, proxy.info.content_hash, self._key(proxy, window), ".npz") for window in windows
        }
        paths = {window: path for window in windows if (path := self.store.find(*entries[window]))}
        missing = [window for window in windows if window not in paths]
        for window, description in progress(self._describe(proxy, missing), len(missing), "windows"):
            paths[window] = self.store.fetch(*entries[window], description.save)
        captions: list[CaptionWindow] = []
        for _, group in groupby(windows, lambda window: window.segment):
            shot = list(group)
            captions += self._judge_shot(shot, [Description.load(paths[window]) for window in shot])
        return captions

    @cached_property
    def writer(self) -> Writer:
        return Writer(self.weights.path, self.clip.compute, BANNED_WORDS)

    @cached_property
    def judge(self) -> Judge:
        validity = self.settings.validity or DRONE_FLIGHT

        def write(path: Path) -> None:
            make_judge(self.clip.embed_texts, validity).save(path)

        model = digest(self.clip.architecture, self.clip_revision)
        return Judge.load(self.store.fetch("prompts", model, (validity, VERSIONS["captions"]), ".npz", write))

    def _key(self, proxy: Proxy, window: Window) -> object:
        models = self.weights.revision, self.clip.architecture, self.clip_revision, self.clip.compute.description
        settings = self.settings.frames_shown, self.settings.instructions
        return window.frames, window.crop, proxy.info.proxy_key, models, settings, VERSIONS["descriptions"]

    def _describe(self, proxy: Proxy, windows: Sequence[Window]) -> Iterator[tuple[Window, Description]]:
        settings = self.settings
        size = settings.batch_size or (32 if self.clip.compute.device.type == "cuda" else 8)
        # Pictures of one size make prompts of one length, so a batch needs no padding.
        for _, alike in groupby(sorted(windows, key=lambda each: each.crop.size), lambda each: each.crop.size):
            while batch := list(islice(alike, size)):
                frames = [list(proxy.rgb(window.frames, window.crop)) for window in batch]
                descriptions = describe(frames, self.writer, self.clip, settings.frames_shown, settings.instructions)
                yield from zip(batch, descriptions, strict=True)

    def _judge_shot(self, windows: Sequence[Window], descriptions: Sequence[Description]) -> Iterator[CaptionWindow]:
        pictures = np.stack([description.embeddings.mean(axis=0, dtype=float) for description in descriptions])
        for index, (window, description) in enumerate(zip(windows, descriptions, strict=True)):
            environment, scene, motion = description.texts.tolist()
            around = pictures[max(0, index - WEATHER_REACH) : index + WEATHER_REACH + 1].mean(axis=0)
            picture = (pictures[index] + around) / 2
            weather = self.judge.weather(picture)
            is_valid = not self.settings.validity or self.judge.is_valid(description.embeddings.astype(float))
            # A rejected window keeps its text, for the user may overrule the rejection.
            rejection = NOT_VALID if not is_valid else None if scene else UNUSABLE
            light = self.judge.light(picture, weather)
            yield CaptionWindow(window.span, weather, environment, scene, light, motion, rejection)
