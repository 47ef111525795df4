"""Settings under `flow`."""

from motionscape.config.section import Section


class FlowSettings(Section):
    enabled: bool = True
    """False skips the stage and leaves its columns null."""
