"""Settings under `flow`."""

from typing import Annotated, Literal

from pydantic import Field, PositiveInt

from motionscape.config.section import ModelName, Section


class FlowSettings(Section):
    enabled: bool = True
    """False skips the stage and leaves its columns null."""
    backend: Literal["dis", "ptlflow"] = "dis"
    """`dis` needs no weights and follows fast flight. `ptlflow` runs a learned model, in an environment of its own."""
    model: str = "raft_small"
    """For `ptlflow`: any of its models."""
    checkpoint: Annotated[ModelName, Field(min_length=1)] = "things"
    """For `ptlflow`: the name of one of the model's published checkpoints, or a file."""
    batch_size: PositiveInt = 8
    """For `ptlflow`: pairs of frames at a time on a GPU."""
