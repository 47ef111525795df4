"""Settings that decide which frames become clips."""

from pydantic import Field

from motionscape.config.section import ModelName, Section


class ClipModelSettings(Section):
    architecture: str = "ViT-B-32-quickgelu"
    """An open_clip model. Relevance and local captions share it."""
    weights: ModelName = "openai"
    """An open_clip tag for that model, or a local weights file or folder."""
