"""Settings under `caption`."""

from motionscape.config.section import Section


class CaptionSettings(Section):
    enabled: bool = True
    """False skips the stage and leaves its columns null."""
