"""What all groups of settings have in common."""

from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict


class Section(BaseModel):
    """The docstring under each field is its entry in the manual."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        use_attribute_docstrings=True,
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        defer_build=True,
    )


def _absolute(path: Path) -> Path:
    return path.expanduser().absolute()


def _absolute_if_local(name: str) -> str:
    path = Path(name).expanduser()
    return str(path.absolute()) if path.exists() or name.startswith((".", "~", "/")) else name


# Jobs run inside the output folder, so paths are pinned to where the user typed them.
UserPath = Annotated[Path, AfterValidator(_absolute)]
ModelName = Annotated[str, AfterValidator(_absolute_if_local)]  # on Hugging Face, or a local file or folder
