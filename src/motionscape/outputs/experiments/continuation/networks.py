"""LPIPS and FVD's features. Where the weights can't be had, the metric is missing; nothing stands in for them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch

from motionscape.core.arrays import Array, Image
from motionscape.core.errors import RunError
from motionscape.core.progress import console
from motionscape.models.weights import Weights, local_weights

I3D_SIZE = (224, 224)
I3D_MIN_FRAMES = 9
LPIPS_BATCH = 8


@dataclass(frozen=True)
class NetworkWeights:
    """Each is the weights, or why there are none."""

    lpips: Weights | str
    i3d: Weights | str


def fetch_networks(lpips: bool, fvd_weights: Path | None) -> NetworkWeights:
    return NetworkWeights(
        _fetch_alexnet() if lpips else "experiments.continuation.lpips is false",
        local_weights(fvd_weights) if fvd_weights else "experiments.continuation.fvd_weights names no I3D file",
    )


class Networks:
    def __init__(self, weights: NetworkWeights, device: torch.device) -> None:
        self.weights, self.device = weights, device
        self.key = [each.revision if isinstance(each, Weights) else None for each in (weights.lpips, weights.i3d)]

    @torch.inference_mode()
    def lpips(self, frames: Sequence[Image], true: Sequence[Image]) -> Array | None:
        """For each frame."""
        if not isinstance(self.weights.lpips, Weights):
            return None
        self._lpips.reset()
        for start in range(0, len(frames), LPIPS_BATCH):
            self._lpips.update(*(self._tensor(each[start : start + LPIPS_BATCH]) for each in (frames, true)))
        return self._lpips.compute().reshape(-1).cpu().numpy()

    @torch.inference_mode()
    def video_features(self, frames: Sequence[Image]) -> list[float] | None:
        if not isinstance(self.weights.i3d, Weights):
            return None
        if len(frames) < I3D_MIN_FRAMES:
            raise RunError(f"FVD needs experiments.continuation.future_frames of {I3D_MIN_FRAMES} or more.")
        video = self._tensor([cv2.resize(frame, I3D_SIZE) for frame in frames]).transpose(0, 1)[None].contiguous()
        return self._i3d(video, rescale=False, resize=False, return_features=True)[0].tolist()

    def _tensor(self, frames: Sequence[Image]) -> torch.Tensor:
        """N,3,H,W from -1 to 1."""
        return torch.from_numpy(np.stack(frames)).to(self.device).permute(0, 3, 1, 2) / 127.5 - 1

    @cached_property
    def _lpips(self) -> Any:
        return _load_lpips().to(self.device)

    @cached_property
    def _i3d(self) -> Any:
        assert isinstance(self.weights.i3d, Weights)
        return torch.jit.load(self.weights.i3d.path, self.device).eval()


def _load_lpips() -> Any:
    from torchmetrics.image.lpip import LearnedPerceptualImagePatchSimilarity

    return LearnedPerceptualImagePatchSimilarity("alex", reduction="none")


def _fetch_alexnet() -> Weights | str:
    from torchvision.models import AlexNet_Weights

    path = Path(torch.hub.get_dir(), "checkpoints", AlexNet_Weights.DEFAULT.url.rpartition("/")[2])
    try:
        _load_lpips()
    except OSError as error:
        console.warning(
            f"LPIPS will be missing: {error}. Put AlexNet at {path}, and run with `-R continuation_weights`."
        )
        return "AlexNet's weights could not be fetched"
    return local_weights(path)
