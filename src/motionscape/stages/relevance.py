"""Relevance: how likely CLIP finds it that a frame shows wanted footage."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from motionscape.core.arrays import Array, ArrayRecord, Image
from motionscape.core.progress import progress
from motionscape.core.store import Store
from motionscape.core.versions import VERSIONS
from motionscape.models.clip import LOGIT_SCALE, Clip
from motionscape.records.proxy import Proxy
from motionscape.records.scores import RelevanceScores
from motionscape.timeline import Span

# Two frames this alike show the same kind of thing, and so do the frames between them.
ALIKE_COSINE = 0.9
FIRST_STRIDE = 4
BAR_REACH_FRAMES = 5


@dataclass(frozen=True)
class Prompts(ArrayRecord):
    wanted_embeddings: Array
    unwanted_embeddings: Array
    unwanted: Array  # the sentences


@dataclass(frozen=True)
class FrameEmbeddings(ArrayRecord):
    frames: Array
    embeddings: Array


def embed_prompts(clip: Clip, wanted: tuple[str, ...], unwanted: tuple[str, ...]) -> Prompts:
    return Prompts(clip.embed_texts(wanted), clip.embed_texts(unwanted), np.array(unwanted))


def score_relevance(
    proxy: Proxy, clip: Clip, revision: str, prompts: Prompts, store: Store, fps: float, skip_alike: bool
) -> RelevanceScores:
    """Embeddings are stored, so new prompts run no model on the video."""
    if not len(proxy.timeline):
        return RelevanceScores(np.zeros(0, int), np.zeros(0), np.zeros(0, int), prompts.unwanted)

    def write(path: Path) -> None:
        samples = proxy.timeline.sample(proxy.timeline.whole, fps)
        embed_frames(samples, lambda frames: clip.embed_images(_centres(proxy, frames)), skip_alike).save(path)

    model = clip.architecture, revision, clip.compute.description
    key = proxy.info.proxy_key, model, fps, skip_alike, VERSIONS["relevance"]
    return score(FrameEmbeddings.load(store.fetch("embeddings", proxy.info.content_hash, key, ".npz", write)), prompts)


def embed_frames(samples: Array, embed: Callable[[Array], Array], skip_alike: bool) -> FrameEmbeddings:
    """Every sample, or every fourth and then, by halving, those in the gaps whose ends differ."""
    picked = np.union1d(np.arange(0, len(samples), FIRST_STRIDE if skip_alike else 1), [len(samples) - 1])
    embeddings = embed(samples[picked])
    while True:
        differ = ((embeddings[:-1] * embeddings[1:]).sum(axis=1) < ALIKE_COSINE) & (np.diff(picked) > 1)
        if not differ.any():
            return FrameEmbeddings(samples[picked], embeddings.astype(np.float16))
        gaps = np.flatnonzero(differ)
        middles = (picked[gaps] + picked[gaps + 1]) // 2
        picked = np.insert(picked, gaps + 1, middles)
        embeddings = np.insert(embeddings, gaps + 1, embed(samples[middles]), axis=0)


def score(frames: FrameEmbeddings, prompts: Prompts) -> RelevanceScores:
    wanted, unwanted = (
        np.exp(LOGIT_SCALE * (frames.embeddings.astype(np.float32) @ texts.T).astype(float))
        for texts in (prompts.wanted_embeddings, prompts.unwanted_embeddings)
    )
    share = wanted.sum(axis=1) / (wanted.sum(axis=1) + unwanted.sum(axis=1))
    return RelevanceScores(frames.frames, share, unwanted.argmax(axis=1), prompts.unwanted)


def _centres(proxy: Proxy, frames: Array) -> Iterator[Image]:
    """The middle square of the picture, as CLIP was trained on. It also leaves out most logos."""
    for frame, image in progress(zip(frames, proxy.rgb(frames), strict=True), len(frames), "frames"):
        around = Span(frame - BAR_REACH_FRAMES, frame + BAR_REACH_FRAMES + 1).overlap(proxy.timeline.whole)
        picture = proxy.picture_area(around).of(image)
        side = min(picture.shape[:2])
        top, left = ((length - side) // 2 for length in picture.shape[:2])
        yield picture[top : top + side, left : left + side]
