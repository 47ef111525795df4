"""Settings under `pose`."""

from motionscape.config.section import Section


class PoseSettings(Section):
    enabled: bool = True
    """False skips the stage and leaves its columns null."""
