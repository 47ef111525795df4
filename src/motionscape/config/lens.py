"""A lens that the user knows, from the settings or a row of a sheet."""

from typing import Literal, Self

from pydantic import Field, PositiveFloat, model_validator

from motionscape.config.section import Section

DISTORTION_TERMS = {"pinhole": (0,), "opencv": (0, 4, 5), "opencv_fisheye": (0, 4)}


class KnownLens(Section):
    camera_model: Literal["pinhole", "opencv", "opencv_fisheye"] = "pinhole"
    """How the lens bends rays, as in OpenCV."""
    fov_deg: float | None = Field(None, gt=1, le=220)
    """Horizontal field of view of the picture. Give this or `fx`."""
    fx: PositiveFloat | None = None
    """Focal length in pixels of the upright video."""
    fy: PositiveFloat | None = None
    """Null means `fx`."""
    cx: float | None = None
    """Principal point, with pixel centres at integers. Null means the centre."""
    cy: float | None = None
    """As `cx`."""
    distortion: tuple[float, ...] = ()
    """k1, k2, p1, p2 and optionally k3 for `opencv`; k1 to k4 for `opencv_fisheye`."""

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if (self.fov_deg is None) == (self.fx is None):
            raise ValueError("give either fov_deg or fx")
        if self.fov_deg and self.fov_deg >= 180 and self.camera_model != "opencv_fisheye":
            raise ValueError("only camera_model opencv_fisheye can see 180 degrees or more")
        if len(self.distortion) not in (counts := DISTORTION_TERMS[self.camera_model]):
            raise ValueError(f"camera_model {self.camera_model} takes {' or '.join(map(str, counts))} distortion terms")
        return self
