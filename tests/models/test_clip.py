import numpy as np
import open_clip
import pytest
import torch
from PIL import Image
from support import numbered

from motionscape.config.curation import ClipModelSettings
from motionscape.core.errors import RunError
from motionscape.models.clip import WEIGHTS_FILE, Clip
from motionscape.models.clip_weights import DEFAULT_REPOSITORY, fetch_clip_weights
from motionscape.models.compute import choose_compute

DEFAULT = ClipModelSettings()


def test_embeddings_equal_open_clips():
    folder = fetch_clip_weights(DEFAULT).path
    model, _, prepare = open_clip.create_model_and_transforms(DEFAULT.architecture, str(folder / WEIGHTS_FILE))
    images, texts = (
        [numbered.picture(0, (224, 224), scene) for scene in range(3)],
        ["a coast", "a talk in a dark studio"],
    )
    with torch.inference_mode():
        pixels = torch.stack([prepare(Image.fromarray(image)) for image in images])
        expected = (
            model.eval().encode_image(pixels, normalize=True),
            model.encode_text(open_clip.tokenize(texts), normalize=True),
        )
    for precision, least_cosine in ("float32", 0.99999), ("auto", 0.998):
        clip = Clip(DEFAULT.architecture, folder, choose_compute(precision=precision))
        for ours, theirs in zip((clip.embed_images(images), clip.embed_texts(texts)), expected, strict=True):
            assert np.sum(ours * theirs.numpy(), axis=1).min() > least_cosine


def test_the_default_weights_are_the_ones_open_clip_names():
    assert open_clip.get_pretrained_cfg(DEFAULT.architecture, DEFAULT.weights)["hf_hub"] == f"{DEFAULT_REPOSITORY}/"


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"architecture": "ViT-B-32"}, "need clip_model.architecture ViT-B-32-quickgelu"),
        ({"weights": "opeani"}, "has: .*openai"),
    ],
)
def test_weights_that_do_not_fit_are_refused(settings, message):
    with pytest.raises(RunError, match=message):
        fetch_clip_weights(ClipModelSettings(**settings))


def test_a_local_folder_needs_no_hub(tmp_path):
    (tmp_path / WEIGHTS_FILE).write_bytes(b"weights")
    assert fetch_clip_weights(ClipModelSettings(weights=str(tmp_path))).path == tmp_path
