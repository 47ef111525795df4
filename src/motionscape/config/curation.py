"""Settings that decide which frames become clips, and how clips are written."""

from typing import Literal

from pydantic import Field

from motionscape.config.section import ModelName, Section


class IngestSettings(Section):
    proxy_pixels: int = Field(640 * 480, ge=224 * 224, le=1920 * 1080)
    """The largest area of the copy that all analysis reads. Smaller videos are not enlarged."""
    decoder: Literal["cpu", "cuda"] = "cpu"
    """`cuda` decodes on an NVIDIA GPU, for sources that you trust: it hides damage that the processor reports."""


class ClipModelSettings(Section):
    architecture: Literal[
        "ViT-B-32-quickgelu", "ViT-B-16-quickgelu", "ViT-L-14-quickgelu", "ViT-B-32", "ViT-B-16", "ViT-L-14"
    ] = "ViT-B-32-quickgelu"
    """The open_clip model that relevance and local captions share."""
    weights: ModelName = "openai"
    """An open_clip tag for it, or a local `open_clip_model.safetensors` or its folder."""


class RelevanceSettings(Section):
    enabled: bool = True
    """False keeps every shot and leaves the column null."""
    wanted: tuple[str, ...] = ()
    """Prompts for the footage to keep. The defaults stand in `config.yaml`."""
    unwanted: tuple[str, ...] = ()
    """Prompts for everything else that the videos may show."""
    threshold: float = Field(0.3, ge=0, le=1)
    """Frames are dropped where the smoothed probability of any wanted prompt is lower."""
    smoothing_seconds: float = Field(3, ge=0)
    """The window of the running median, which never reaches across a cut."""
    fps: float = Field(5, gt=0, le=60)
    """Frames scored per second."""
    skip_alike: bool = True
    """Score every fourth of those frames, and the ones between only where the picture changed."""


class ShotSettings(Section):
    threshold: float = Field(0.5, gt=0, lt=1)
    """TransNetV2's probability above which a frame is a cut or part of a transition."""


class SegmentSettings(Section):
    min_seconds: float = Field(2, ge=0)
    """Shorter segments and clips are rejected."""


class ClipSettings(Section):
    videos: bool = True
    """False publishes annotations that point into the sources, and no video."""
    copy_frames: bool = True
    """Copy H.264 sources' compressed frames wherever possible. False encodes every frame again."""
    crf: int = Field(18, ge=1, le=51)
    """x264's quality for frames that are encoded; lower is better."""
    preset: Literal["ultrafast", "superfast", "veryfast", "faster", "fast", "medium", "slow"] = "veryfast"
    """x264's effort."""
