"""CLIP: pictures and sentences as unit vectors in one space."""

import runpy
from collections.abc import Callable, Iterable, Sequence
from functools import cache, cached_property
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from safetensors import safe_open
from torch.nn import functional

from motionscape.core.arrays import Array, Image
from motionscape.core.parallel import batches_ahead
from motionscape.models.clip_weights import WEIGHTS_FILE
from motionscape.models.compute import Compute

LOGIT_SCALE = 100.0  # CLIP's probabilities are a softmax of this times the cosine
SIDE = 224
MEAN, DEVIATION = (0.48145466, 0.4578275, 0.40821073), (0.26862954, 0.26130258, 0.27577711)
HEAD_WIDTH = 64


class Clip:
    """open_clip's tokenizer and weights, run by the few lines below; a test holds the results equal to its own.

    Importing open_clip and building its model would cost each video's job more than a minute of footage does.
    """

    def __init__(self, architecture: str, weights: Path, compute: Compute) -> None:
        self.architecture, self.compute = architecture, compute
        self.path = weights / WEIGHTS_FILE if weights.is_dir() else weights
        self._loaded: dict[str, torch.Tensor] = {}

    @torch.inference_mode()
    def embed_images(self, images: Iterable[Image]) -> Array:
        """N,D for RGB pictures of any size, each squeezed whole into the model's square."""
        squares = (cv2.resize(image, (SIDE, SIDE), interpolation=cv2.INTER_AREA) for image in images)
        batches = batches_ahead(squares, 128 if self.compute.device.type == "cuda" else 16)
        return _unit(torch.cat([self._encode_images(torch.from_numpy(np.stack(batch))) for batch in batches]))

    @torch.inference_mode()
    def embed_texts(self, texts: Sequence[str]) -> Array:
        ids = _tokenizer()(list(texts)).to(self.compute.device)
        ends = ids.argmax(dim=1)  # the end mark has the highest id, and no token looks past it
        length = int(ends.max()) + 1
        tokens = self._weight("token_embedding.weight")[ids[:, :length]] + self._weight("positional_embedding")[:length]
        for block in self._blocks("transformer"):
            tokens = self._block(block, tokens, is_causal=True)
        return _unit(self._norm("ln_final", tokens[range(len(ids)), ends]) @ self._weight("text_projection"))

    def _encode_images(self, pixels: torch.Tensor) -> torch.Tensor:
        pixels = pixels.to(self.compute.device)
        mean, deviation = (torch.tensor(values, device=pixels.device) * 255 for values in (MEAN, DEVIATION))
        pixels = ((pixels - mean) / deviation).to(self.compute.dtype)
        kernel = self._weight("visual.conv1.weight")
        side = kernel.shape[-1]
        patches = pixels.unfold(1, side, side).unfold(2, side, side).flatten(3).flatten(1, 2)
        tokens = functional.linear(patches, kernel.flatten(1))
        tokens = torch.cat([self._weight("visual.class_embedding").expand(len(tokens), 1, -1), tokens], dim=1)
        tokens = self._norm("visual.ln_pre", tokens + self._weight("visual.positional_embedding"))
        *blocks, last = self._blocks("visual.transformer")
        for block in blocks:
            tokens = self._block(block, tokens)
        class_token = self._block(last, tokens, kept_tokens=1)[:, 0]
        return self._norm("visual.ln_post", class_token) @ self._weight("visual.proj")

    def _block(
        self, name: str, tokens: torch.Tensor, kept_tokens: int | None = None, is_causal: bool = False
    ) -> torch.Tensor:
        projected = self._linear(f"{name}.attn.in_proj_", self._norm(f"{name}.ln_1", tokens))
        query, key, value = projected.unflatten(2, (3, -1, HEAD_WIDTH)).permute(2, 0, 3, 1, 4)
        attended = functional.scaled_dot_product_attention(query[:, :, :kept_tokens], key, value, is_causal=is_causal)
        tokens = tokens[:, :kept_tokens] + self._linear(f"{name}.attn.out_proj.", attended.transpose(1, 2).flatten(2))
        hidden = self._linear(f"{name}.mlp.c_fc.", self._norm(f"{name}.ln_2", tokens))
        if self.architecture.endswith("quickgelu"):
            hidden = hidden.mul_((1.702 * hidden).sigmoid_())
        else:
            hidden = functional.gelu(hidden)
        return tokens + self._linear(f"{name}.mlp.c_proj.", hidden)

    def _linear(self, prefix: str, tokens: torch.Tensor) -> torch.Tensor:
        return functional.linear(tokens, self._weight(f"{prefix}weight"), self._weight(f"{prefix}bias"))

    def _norm(self, name: str, tokens: torch.Tensor) -> torch.Tensor:
        scale, shift = self._weight(f"{name}.weight"), self._weight(f"{name}.bias")
        return functional.layer_norm(tokens, scale.shape, scale, shift)

    def _blocks(self, tower: str) -> list[str]:
        names = self._file.keys()
        depth = sum(name.startswith(tower) and name.endswith("ln_1.weight") for name in names)
        return [f"{tower}.resblocks.{layer}" for layer in range(depth)]

    def _weight(self, name: str) -> torch.Tensor:
        if name not in self._loaded:
            self._loaded[name] = self._file.get_tensor(name).to(self.compute.device, self.compute.dtype)
        return self._loaded[name]

    @cached_property
    def _file(self) -> Any:
        return safe_open(self.path, "pt")


@cache
def _tokenizer() -> Callable[[list[str]], torch.Tensor]:
    """Its one file alone: the package around it takes three seconds to import."""
    return runpy.run_path(str(distribution("open_clip_torch").locate_file("open_clip/tokenizer.py")))["tokenize"]


def _unit(vectors: torch.Tensor) -> Array:
    return functional.normalize(vectors.float(), dim=1).cpu().numpy()
