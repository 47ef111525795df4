"""Fetching the local back end's model."""

from motionscape.config.caption import CaptionSettings
from motionscape.core.errors import RunError
from motionscape.models.weights import Weights, fetch_weights

# Not the ONNX copies that many models also hold, nor pickled weights, which can run code.
FILES = ("*.json", "*.safetensors", "*.txt", "*.model", "*.jinja")


def fetch_caption_weights(settings: CaptionSettings) -> Weights:
    weights = fetch_weights(settings.model_name, FILES)
    if not (weights.path / "config.json").exists() or not any(weights.path.glob("*.safetensors")):
        raise RunError(f"caption.model {weights.name} has no config.json with safetensors weights beside it.")
    return weights
