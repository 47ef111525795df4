"""Cosmos-Predict2.5 through diffusers, with its safety checker. It writes what the `folder` generator reads."""

import math
from collections.abc import Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import torch

from motionscape.config.experiments import Condition, CosmosSettings
from motionscape.core.errors import InputError, RunError
from motionscape.core.files import atomic, link
from motionscape.core.hashing import digest
from motionscape.core.progress import console, progress
from motionscape.core.store import Store
from motionscape.models.compute import Compute
from motionscape.models.weights import Weights, fetch_weights
from motionscape.outputs.experiments.continuation.cases import COSMOS_CONTEXT_FRAMES, Case
from motionscape.video.writer import write_video

REFUSAL = "Cosmos Guardrail detected unsafe text"
VERSION = 1  # stands for this code in store keys: a tidier import elsewhere must not cost days of GPU time


def fetch_cosmos(settings: CosmosSettings) -> Weights:
    try:
        from cosmos_guardrail import CosmosSafetyChecker
    except ImportError as error:
        raise RunError(
            "Cosmos needs an environment of its own. Run with `--sdm conda`, or see docs/experiments.md."
        ) from error
    weights = fetch_weights(settings.model, ["*"], settings.revision)
    CosmosSafetyChecker()  # fetches its own models, which a GPU node may have no network for
    return weights


class Cosmos:
    def __init__(self, settings: CosmosSettings, weights: Weights, device: torch.device, seed: int) -> None:
        self.settings, self.weights, self.seed = settings, weights, seed
        self.compute = Compute(device, torch.bfloat16 if device.type == "cuda" else torch.float32)  # as it was trained

    @cached_property
    def pipeline(self) -> Any:
        from diffusers import Cosmos2_5_PredictBasePipeline

        pipeline = Cosmos2_5_PredictBasePipeline.from_pretrained(self.weights.path, dtype=self.compute.dtype)
        return pipeline.to(self.compute.device)

    def write_outputs(self, folder: Path, cases: list[Case], conditions: Sequence[Condition], store: Store) -> None:
        """A case has no output under a condition that it has no prompt for, or whose prompt is refused."""
        wanted = [(case, condition) for case in cases for condition in conditions if condition in case.info.prompts]
        settings = self.settings.model_dump(exclude={"model", "revision", "jobs"})
        with atomic(folder) as partial_folder:
            partial_folder.mkdir()
            for case, condition in progress(wanted, len(wanted), "videos"):
                prompt = case.info.prompts[condition]
                key = prompt, settings, self.weights.revision, self.seed, self.compute.description, VERSION
                try:
                    path = store.fetch(
                        "cosmos", case.info.content_hash, key, ".mp4", partial(self._write, case, prompt)
                    )
                    link(path, partial_folder / condition / f"{case.name}.mp4")
                except InputError as fault:
                    console.warning(f"{condition}/{case.name}: {fault}")

    def _write(self, case: Case, prompt: str, path: Path) -> None:
        least = max(self.settings.min_frames, COSMOS_CONTEXT_FRAMES + case.info.future_frames)
        context = np.stack(case.last_observed(COSMOS_CONTEXT_FRAMES, case.info.size))
        try:
            output = self.pipeline(
                video=context.astype(np.float32) / 255,  # it would take 8-bit values for floats
                prompt=prompt,
                negative_prompt=self.settings.negative_prompt,
                width=case.info.size[0],
                height=case.info.size[1],
                num_frames=4 * math.ceil((least - 1) / 4) + 1,  # at any other length, it repeats each frame four times
                num_latent_conditional_frames=2,
                num_inference_steps=self.settings.steps,
                guidance_scale=self.settings.guidance,
                # The same noise under each condition, so that their differences are the prompts' alone.
                generator=torch.Generator().manual_seed(int(digest(self.seed, case.info.content_hash)[:15], 16)),
                output_type="np",
            )
        except ValueError as error:
            if REFUSAL in str(error):
                raise InputError("the safety checker refused the prompt") from error
            raise
        frames = (np.round(frame * 255).astype(np.uint8) for frame in output.frames[0])
        write_video(path, frames, case.info.fps, crf=0)
