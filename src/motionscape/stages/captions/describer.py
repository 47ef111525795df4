"""The costly half of the local back end: a small model drafts sentences, and CLIP picks the truest."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from motionscape.core.arrays import Array, ArrayRecord, Image
from motionscape.models.clip import Clip
from motionscape.stages.captions.phrases import place_name, scene_candidates, trusted_part
from motionscape.stages.captions.writer import Opening, Writer

QUESTION = "Describe the scenery in this picture in one short sentence."
OPENINGS = (
    Opening("The setting is", 7),
    Opening("The camera moves", 10),
    Opening("An aerial view of", 20),
    Opening("An aerial view of", 20, seed=2),
    Opening("The image shows", 21),
    Opening("The image shows", 21, seed=6),
)
# Shown almost nothing, the model makes up a whole scene.
BLANK_DETAIL = 1.2  # grey levels; a city that fog has all but hidden still has 2
BLANK_SCENES = {
    "thick fog or cloud that hides almost everything": "thick fog",
    "almost complete darkness": "darkness",
    "an empty sky": "open sky",
    "calm, open water": "open water",
    "an unbroken field of snow": "snowfield",
    "a plain wall or floor": "plain surface",
}


@dataclass(frozen=True)
class Description(ArrayRecord):
    embeddings: Array  # CLIP's, a row per frame
    texts: Array  # environment, scene and motion; the scene is empty if no draft was usable


def describe(
    windows: Sequence[Sequence[Image]], writer: Writer, clip: Clip, frames_shown: int, instructions: str
) -> list[Description]:
    """`windows` are the sampled frames of each, all of one size."""
    embeddings = [clip.embed_images(frames) for frames in windows]
    views = [
        [frames[index] for index in _frames_to_show(embedded, frames_shown)]
        for frames, embedded in zip(windows, embeddings, strict=True)
    ]
    drafts = writer.finish(views, f"{QUESTION} {instructions}".strip(), OPENINGS)
    descriptions = []
    for view, embedded, (setting, motion, *scenes) in zip(views, embeddings, drafts, strict=True):
        is_blank = max(map(_detail, view)) < BLANK_DETAIL
        candidates = list(BLANK_SCENES) if is_blank else scene_candidates(scenes)
        scene = candidates[(clip.embed_texts(candidates) @ embedded.mean(axis=0)).argmax()] if candidates else ""
        motion = "" if is_blank else trusted_part(motion)
        texts = (
            BLANK_SCENES.get(scene) or place_name(setting) or place_name(scene),
            scene and f"The video shows {scene}.",
            f"The camera moves {motion or 'through the scene'}.",
        )
        descriptions.append(Description(embedded.astype(np.float16), np.array(texts)))
    return descriptions


def _frames_to_show(embeddings: Array, count: int) -> list[int]:
    """The one frame most like the others, or several spread evenly."""
    if count == 1:
        return [int((embeddings @ embeddings.mean(axis=0)).argmax())]
    return np.linspace(0, len(embeddings) - 1, count).round().astype(int).tolist()


def _detail(image: Image) -> float:
    """How much is left of a small copy without its smooth gradients."""
    grey = cv2.resize(image, (160, 90), interpolation=cv2.INTER_AREA).mean(axis=2)
    return float((grey - cv2.blur(grey, (9, 9))).std())
