"""The `ptlflow` back end: any model of that library, applied directly to each pair at the paper's size."""

import itertools
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from types import ModuleType
from typing import Any

import cv2
import numpy as np
import torch

from motionscape.config.flow import FlowSettings
from motionscape.core.errors import RunError
from motionscape.flow_pairs import SIZE
from motionscape.models.weights import Weights, local_weights
from motionscape.stages.flow.estimator import Estimate, Frames
from motionscape.stages.flow.fields import resized


def fetch_checkpoint(settings: FlowSettings) -> Weights:
    """Loads it once, so that a wrong name or file stops the run before any video is measured."""
    _load(settings.model, settings.checkpoint)
    if Path(settings.checkpoint).is_absolute():
        return local_weights(Path(settings.checkpoint))
    url = _library().get_model_reference(settings.model).pretrained_checkpoints[settings.checkpoint]
    return local_weights(Path(torch.hub.get_dir(), "checkpoints", url.rpartition("/")[2]))


class PtlflowEstimator:
    def __init__(self, settings: FlowSettings, weights: Weights, device: torch.device) -> None:
        self.settings, self.weights, self.device = settings, weights, device
        self.name = f"ptlflow {settings.model} ({Path(settings.checkpoint).name})"
        self.key = f"{weights.revision} {device.type}"

    @cached_property
    def model(self) -> Any:
        return _load(self.settings.model, str(self.weights.path)).to(self.device).eval()

    def estimate(self, frames: Frames, stops: Sequence[int]) -> Iterator[Estimate]:
        images = (cv2.resize(image, SIZE, interpolation=cv2.INTER_CUBIC) for image in frames.rgb(stops))
        pairs = itertools.pairwise(images)
        batch_size = self.settings.batch_size if self.device.type == "cuda" else 1  # a CPU gains nothing from more
        while batch := list(itertools.islice(pairs, batch_size)):
            yield from (Estimate(resized(flow, SIZE)) for flow in self._flows(np.array(batch)))

    @torch.inference_mode()
    def _flows(self, pairs_rgb: np.ndarray) -> np.ndarray:
        bgr = torch.from_numpy(pairs_rgb).to(self.device).permute(0, 1, 4, 2, 3).flip(2).contiguous() / 255
        self.model.has_init_bhwd = False  # NeuFlow would keep its first batch size
        flows = self.model({"images": bgr})["flows"][:, 0].float()
        if not flows.isfinite().all():
            raise RunError(f"{self.name} gave flow that is not a number. Check flow.checkpoint.")
        return flows.permute(0, 2, 3, 1).contiguous().cpu().numpy()


def _load(model: str, checkpoint: str) -> Any:
    """Always from a checkpoint: without one, ptlflow would hand back random weights."""
    library = _library()
    try:
        return library.get_model(model, ckpt_path=checkpoint)
    except Exception as error:
        raise RunError(f"Could not load flow.model {model} with flow.checkpoint {checkpoint}: {error}") from error


def _library() -> ModuleType:
    try:
        import ptlflow
    except ImportError as error:
        raise RunError(
            "flow.backend ptlflow needs an environment of its own. Run with `--sdm conda`, or see docs/flow.md."
        ) from error
    return ptlflow
