"""CLIP: pictures and sentences as unit vectors in one space."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from safetensors import safe_open
from torch.nn import functional

from motionscape.arrays import Array, Image
from motionscape.compute import Compute

LOGIT_SCALE = 100.0  # CLIP's probabilities are a softmax of this times the cosine
WEIGHTS_FILE = "open_clip_model.safetensors"
SIDE = 224
MEAN, DEVIATION = (0.48145466, 0.4578275, 0.40821073), (0.26862954, 0.26130258, 0.27577711)
HEAD_WIDTH = 64


class Clip:
    """Sentences go through open_clip. Pictures go through its weights directly, and a test holds the two equal:
    importing it and building its model would cost each video's job more than a minute of footage does.
    """

    def __init__(self, architecture: str, weights: Path, compute: Compute) -> None:
        self.architecture, self.compute = architecture, compute
        self.path = weights / WEIGHTS_FILE if weights.is_dir() else weights

    @torch.inference_mode()
    def embed_texts(self, texts: Sequence[str]) -> Array:
        model, tokenizer = self._open_clip
        return model.encode_text(tokenizer(list(texts)), normalize=True).numpy()

    @torch.inference_mode()
    def embed_images(self, images: Iterable[Image]) -> Array:
        """N,D for RGB pictures of any size, each squeezed whole into the model's square."""
        squares = (cv2.resize(image, (SIDE, SIDE), interpolation=cv2.INTER_AREA) for image in images)
        parts = []
        while batch := list(islice(squares, 128 if self.compute.device.type == "cuda" else 16)):
            parts.append(self._encode(torch.from_numpy(np.stack(batch)).to(self.compute.device)).float())
        return functional.normalize(torch.cat(parts), dim=1).cpu().numpy()

    @cached_property
    def _open_clip(self) -> tuple[Any, Any]:
        import open_clip

        model = open_clip.create_model(self.architecture, str(self.path)).eval()
        return model, open_clip.get_tokenizer(self.architecture)

    @cached_property
    def _visual(self) -> dict[str, torch.Tensor]:
        with safe_open(self.path, "pt") as file:
            names = [name for name in file.keys() if name.startswith("visual.")]  # noqa: SIM118
            to = self.compute.device, self.compute.dtype
            return {name.removeprefix("visual."): file.get_tensor(name).to(*to) for name in names}

    def _encode(self, pixels: torch.Tensor) -> torch.Tensor:
        weights = self._visual
        mean, deviation = (torch.tensor(values, device=pixels.device) * 255 for values in (MEAN, DEVIATION))
        pixels = ((pixels - mean) / deviation).to(self.compute.dtype)
        kernel = weights["conv1.weight"]
        side = kernel.shape[-1]
        patches = pixels.unfold(1, side, side).unfold(2, side, side).flatten(3).flatten(1, 2)
        tokens = functional.linear(patches, kernel.flatten(1))
        tokens = torch.cat([weights["class_embedding"].expand(len(tokens), 1, -1), tokens], dim=1)
        tokens = self._norm("ln_pre", tokens + weights["positional_embedding"])
        depth = sum(name.endswith("ln_1.weight") for name in weights)
        for layer in range(depth):
            # Only the class token is read out, so the last block works on that alone.
            tokens = self._block(f"transformer.resblocks.{layer}", tokens, 1 if layer == depth - 1 else None)
        return self._norm("ln_post", tokens[:, 0]) @ weights["proj"]

    def _block(self, name: str, tokens: torch.Tensor, kept_tokens: int | None) -> torch.Tensor:
        projected = self._linear(f"{name}.attn.in_proj_", self._norm(f"{name}.ln_1", tokens))
        query, key, value = projected.unflatten(2, (3, -1, HEAD_WIDTH)).permute(2, 0, 3, 1, 4)
        attended = functional.scaled_dot_product_attention(query[:, :, :kept_tokens], key, value)
        tokens = tokens[:, :kept_tokens] + self._linear(f"{name}.attn.out_proj.", attended.transpose(1, 2).flatten(2))
        hidden = self._linear(f"{name}.mlp.c_fc.", self._norm(f"{name}.ln_2", tokens))
        if self.architecture.endswith("quickgelu"):
            hidden = hidden.mul_((1.702 * hidden).sigmoid_())
        else:
            hidden = functional.gelu(hidden)
        return tokens + self._linear(f"{name}.mlp.c_proj.", hidden)

    def _linear(self, prefix: str, tokens: torch.Tensor) -> torch.Tensor:
        return functional.linear(tokens, self._visual[f"{prefix}weight"], self._visual[f"{prefix}bias"])

    def _norm(self, name: str, tokens: torch.Tensor) -> torch.Tensor:
        scale, shift = self._visual[f"{name}.weight"], self._visual[f"{name}.bias"]
        return functional.layer_norm(tokens, scale.shape, scale, shift)
