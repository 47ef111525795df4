"""The whole tree of settings."""

from typing import Literal

from motionscape.config.caption import CaptionSettings
from motionscape.config.curation import ClipModelSettings
from motionscape.config.flow import FlowSettings
from motionscape.config.pose import PoseSettings
from motionscape.config.section import Section


class Config(Section):
    device: Literal["auto", "cpu", "cuda"] = "auto"
    precision: Literal["auto", "float32"] = "auto"
    clip_model: ClipModelSettings = ClipModelSettings()
    caption: CaptionSettings = CaptionSettings()
    pose: PoseSettings = PoseSettings()
    flow: FlowSettings = FlowSettings()
