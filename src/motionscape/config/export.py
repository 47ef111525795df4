"""Settings under `selection` and `export`."""

import re
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from motionscape.config.filter_syntax import parse_filter
from motionscape.config.release import ReleaseSettings
from motionscape.config.section import Section

FormatName = Literal["webdataset", "realestate10k", "cosmos", "tum", "colmap", "nerfstudio", "release"]


def _names(value: object) -> object:
    return () if value is None else value.replace(",", " ").split() if isinstance(value, str) else value


def _width_and_height(value: object) -> object:
    sides = re.split(r"\s*[x×,]\s*", value.strip()) if isinstance(value, str) else value
    if sides is not None and not (isinstance(sides, list | tuple) and len(sides) == 2):
        raise ValueError("it should be a width and a height, as in [1280, 704]")
    return sides


EvenLength = Annotated[int, Field(ge=16, le=8192, multiple_of=2)]


class SelectionSettings(Section):
    find_duplicates: bool = True
    """Group clips of different videos that show the same footage. False leaves the two columns null."""
    validation_share: float = Field(0.05, ge=0, le=1)
    """The chance that a video, with all that is tied to it, goes to the validation split."""
    test_share: float = Field(0.05, ge=0, le=1)
    """The same for the test split."""
    seed: int = 0
    """Changing this or a share draws the splits again."""

    @model_validator(mode="after")
    def _shares_fit(self) -> Self:
        if self.validation_share + self.test_share > 1:
            raise ValueError("validation_share and test_share add up to more than 1")
        return self


class WindowSettings(Section):
    """How clips are cut into training windows, by the exports and the Python API alike."""

    size: Annotated[tuple[EvenLength, EvenLength] | None, BeforeValidator(_width_and_height)] = None
    """Width and height; the picture is cropped about its middle to that shape, and resized. Null keeps its size."""
    fps: float | None = Field(None, gt=0, le=1000)
    """Frames are dropped to reach this rate; slower clips are left out. Null keeps every frame."""
    frames: int | None = Field(None, ge=2)
    """Frames in a window. A clip gives as many windows as fit without overlap; null makes each clip one window."""
    caption: Literal["full", "scene"] = "full"
    """`scene` leaves out the camera's motion, for models that must take it from the poses."""
    undistort: bool = False
    """Give every format pinhole pictures, and not only those that know no other camera."""


class ExportSettings(WindowSettings):
    formats: Annotated[tuple[FormatName, ...], BeforeValidator(_names)] = ()
    """Each is written to `exports/FORMAT/`."""
    filter: str | None = None
    """An expression over the columns that picks the clips, such as `best_copy and flow_mean > 30`. Null takes all."""
    crf: int = Field(18, ge=1, le=51)
    """x264's quality for windows that are encoded; lower is better."""
    shard_megabytes: float = Field(1000, gt=0)
    """`webdataset`: a shard ends once it is this large."""
    cosmos_frames: int = Field(93, ge=1)
    """`cosmos`: `num_frames` in your training configuration. Its loader needs a frame more, so no window is shorter."""
    release: ReleaseSettings = ReleaseSettings()

    @field_validator("filter")
    @classmethod
    def _parses(cls, expression: str | None) -> str | None:
        if expression is None or not expression.strip():
            return None
        parse_filter(expression)
        return expression
