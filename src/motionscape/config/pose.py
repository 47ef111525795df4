"""Settings under `pose`."""

from typing import Literal, Self

from pydantic import Field, PositiveFloat, PositiveInt, model_validator

from motionscape.config.lens import KnownLens
from motionscape.config.section import Section, UserPath


class GateSettings(Section):
    """Limits on what the held-out tracks say of each frame. Pixels are those of a picture 640 across."""

    min_tracks: PositiveInt = 8
    """Fewest held-out tracks that must come from the frame before and fit. A single frame may have a third of it."""
    max_error_px: PositiveFloat = 2.5
    """Largest median reprojection error."""
    max_wide_error_px: PositiveFloat = 2.5
    """Largest error between views up to 4 s apart, in three quarters of a clip."""
    max_excess_error: float = Field(9.0, gt=1)
    """Largest error between two views, in multiples of the least that any two cameras could leave."""
    max_jump_ratio: float = Field(5.0, gt=1)
    """Largest change of the error from one frame to the next, in multiples of the usual change around it."""
    min_parallax_ratio: PositiveFloat = 11.0
    """Least parallax of a moving clip, in multiples of its error, times the square root of its seconds."""
    max_scale_ratio: float = Field(1.2, gt=1)
    """Largest ratio between the depths of the same points, measured before and after a frame."""
    max_scale_uncertainty: PositiveFloat = 0.12
    """Largest likely drift of the scale within a clip; 0.1 is 10%. A path that may drift more is cut into clips."""
    max_flat_zoom: PositiveFloat = 0.025
    """Largest magnification without parallax, over a few seconds, that may be published as forward flight."""


class PoseSettings(Section):
    enabled: bool = True
    """False skips the stage and leaves its columns null."""
    backend: Literal["tracks", "droid", "import"] = "tracks"
    """`tracks` needs no weights and no GPU; `droid` is DROID-SLAM; `import` reads poses that you already have."""
    lens: KnownLens | None = None
    """The lens of every video for which the sheet gives none. Null estimates it for each shot."""
    weights: UserPath | None = None
    """For `droid`: the file `droid.pth`. Null downloads it from the authors' link, once for all runs."""
    droid_pixels: int = Field(384 * 512, ge=96 * 128, le=768 * 1024)
    """For `droid`: the area of the pictures that the network sees. It was trained at the default."""
    save_depth: bool = False
    """With `droid`, also publish the keyframes' depth maps and their confidence."""
    folder: UserPath | None = None
    """Where the poses lie, for `import`."""
    gate: GateSettings = GateSettings()

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.enabled and self.backend == "import" and not self.folder:
            raise ValueError("backend import needs pose.folder, the folder that holds the poses")
        return self
