"""CLIP: pictures and sentences as unit vectors in one space."""

from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path

import cv2
import numpy as np
import open_clip
import torch

from motionscape.arrays import Array, Image
from motionscape.compute import Compute

LOGIT_SCALE = 100.0  # CLIP's probabilities are a softmax of this times the cosine


class Clip:
    def __init__(self, architecture: str, weights: Path, compute: Compute) -> None:
        self.compute = compute
        self.model = open_clip.create_model(architecture, str(weights), device=compute.device).eval()
        self.model.visual.to(compute.dtype)
        self.tokenizer = open_clip.get_tokenizer(architecture)

    @torch.inference_mode()
    def embed_texts(self, texts: Sequence[str]) -> Array:
        tokens = self.tokenizer(list(texts)).to(self.compute.device)
        return self.model.encode_text(tokens, normalize=True).float().cpu().numpy()

    @torch.inference_mode()
    def embed_images(self, images: Iterable[Image]) -> Array:
        """N,D for RGB pictures of any size, each squeezed whole into the model's square."""
        squares = (cv2.resize(image, (224, 224), interpolation=cv2.INTER_AREA) for image in images)
        mean, std = (
            torch.tensor(v)[:, None, None] * 255 for v in (open_clip.OPENAI_DATASET_MEAN, open_clip.OPENAI_DATASET_STD)
        )
        parts = []
        while batch := list(islice(squares, 16)):
            pixels = (torch.from_numpy(np.stack(batch)).permute(0, 3, 1, 2) - mean) / std
            parts.append(self.model.visual(pixels.to(self.compute.device, self.compute.dtype)).float().cpu())
        return torch.nn.functional.normalize(torch.cat(parts), dim=1).numpy()
