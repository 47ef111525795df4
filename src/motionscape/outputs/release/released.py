"""A release that was checked before anything is built from it."""

import json
from pathlib import Path
from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt, PositiveInt, ValidationError, model_validator

from motionscape.config.curation import ClipSettings
from motionscape.core.errors import RunError
from motionscape.core.layout import Layout
from motionscape.core.terminal import printable
from motionscape.outputs.release.package import METADATA, PROVENANCE, Package
from motionscape.records.fingerprints import Fingerprints
from motionscape.records.schema import cameras_name, video_name
from motionscape.video.source import MAX_FPS


class Release(Package):
    def __init__(self, path: Path) -> None:
        super().__init__(path, Layout(path).exports / "release")
        listed = self.checksums()
        for name in (METADATA, PROVENANCE):
            # Some ways of passing a folder on leave hidden files behind, and the defaults then serve.
            if (self.root / name).exists() and (fault := self.fault_of(name, listed.get(name))):
                raise RunError(f"{self.root} is not a whole release: {name} {fault}.")
        try:
            self.provenance = (
                json.loads((self.root / PROVENANCE).read_bytes()) if (self.root / PROVENANCE).exists() else {}
            )
            self.clip_settings = ClipSettings.model_validate(self.provenance.get("settings", {}).get("clips", {}))
        except (ValueError, AttributeError):
            raise RunError(f"{self.root / PROVENANCE} is damaged.") from None
        seen = set()
        for number, row in enumerate(self.rows(list(_Clip.model_fields)), 1):
            try:
                _Clip.model_validate(row)
            except ValidationError as error:
                problem = error.errors()[0]
                cause = ": ".join([*map(str, problem["loc"]), problem["msg"].removeprefix("Value error, ")])
                raise RunError(f"{self.metadata}, row {number}: {printable(cause)}.") from None
            if row["clip_id"] in seen:
                raise RunError(f"{self.metadata}, row {number}: {row['clip_id']} stands twice.")
            seen.add(row["clip_id"])


class _Clip(BaseModel):
    """The columns that a rebuild acts on."""

    model_config = ConfigDict(allow_inf_nan=False, strict=True)

    clip_id: Annotated[str, Field(pattern=r"^[0-9a-f]{12}_[0-9]{7,12}_[0-9]{7,12}$")]
    file_name: str | None
    cameras: str | None
    video_sha256: str | None
    cameras_sha256: str | None
    source: str
    source_sha256: str
    source_frames: PositiveInt
    url: str | None
    title: str | None
    start_frame: NonNegativeInt
    frames: PositiveInt
    fps: Annotated[float, Field(ge=0.001, le=MAX_FPS * 1.01)]
    frame_times_s: list[float] | None
    width: PositiveInt
    height: PositiveInt
    crop_x: NonNegativeInt
    crop_y: NonNegativeInt
    crop_width: NonNegativeInt
    crop_height: NonNegativeInt
    fingerprints: str

    @model_validator(mode="after")
    def _agrees(self) -> Self:
        video, cameras = video_name(self.clip_id), cameras_name(self.clip_id)
        if self.file_name not in (None, video) or self.cameras not in (None, cameras):
            raise ValueError("a file is not where the clip's id puts it, and may lie outside the folder")
        if self.start_frame + self.frames > self.source_frames:
            raise ValueError("the clip ends after its source")
        times = self.frame_times_s
        if times and (
            len(times) != self.frames or times != sorted(set(times)) or times[-1] > 2 * self.frames / self.fps
        ):
            raise ValueError("frame_times_s is not a rising time for each frame")
        Fingerprints.from_text(self.fingerprints, self.frames)
        return self
