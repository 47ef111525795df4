"""Finds the weights that the `clip_model` settings name."""

from pathlib import Path

from motionscape.config.curation import ClipModelSettings
from motionscape.core.errors import RunError
from motionscape.models.weights import Weights, fetch_weights

WEIGHTS_FILE = "open_clip_model.safetensors"
DEFAULT_REPOSITORY = "timm/vit_base_patch32_clip_224.openai"  # known here to spare most runs the import of open_clip


def fetch_clip_weights(settings: ClipModelSettings) -> Weights:
    name = settings.weights if Path(settings.weights).is_absolute() else _repository(settings)
    weights = fetch_weights(name, [WEIGHTS_FILE])
    file = weights.path / WEIGHTS_FILE if weights.path.is_dir() else weights.path
    if not file.is_file() or file.suffix != ".safetensors":
        raise RunError(f"clip_model.weights: {name} is not, and does not hold, an {WEIGHTS_FILE}.")
    return weights


def _repository(settings: ClipModelSettings) -> str:
    if (settings.architecture, settings.weights) == ("ViT-B-32-quickgelu", "openai"):
        return DEFAULT_REPOSITORY
    import open_clip

    published = open_clip.get_pretrained_cfg(settings.architecture, settings.weights)
    if not published.get("hf_hub"):
        tags = ", ".join(open_clip.list_pretrained_tags_by_model(settings.architecture))
        raise RunError(f"clip_model.weights is {settings.weights!r}, but {settings.architecture} has: {tags}.")
    if published.get("quick_gelu") and not settings.architecture.endswith("quickgelu"):
        raise RunError(
            f"The {settings.weights} weights need clip_model.architecture {settings.architecture}-quickgelu."
        )
    return published["hf_hub"].rstrip("/")
