"""Settings of the `release` export: what its card says, and what may leave the user's machine."""

import datetime
from typing import Annotated

from pydantic import BeforeValidator, Field

from motionscape.config.section import Section

Names = Annotated[
    tuple[str, ...], BeforeValidator(lambda value: [value] if isinstance(value, str | int | float) else value or ())
]


class ReleaseSettings(Section):
    name: str = Field("Aerial video clips", pattern=r"\S")
    """The title of the dataset card."""
    description: str | None = None
    """The card's opening paragraph. Null describes the clips by their number and length."""
    creator: str | None = None
    """The person or organisation that publishes the release."""
    url: str | None = Field(None, pattern=r"^https?://\S+$")
    """The release's home page."""
    license: str | None = None
    """The licence of the annotations, such as `cc-by-4.0`. Each video keeps its own."""
    version: str = "1.0.0"
    """The release's own version."""
    date: datetime.date | None = None
    """The day of publication, as in 2027-01-31."""
    citation: str | None = None
    """How to cite the release."""
    columns: Names = ()
    """Columns of your sheet or your own rules to include. Apart from the credits, all others are left out."""
    publish: Names = ()
    """Sources whose video is yours to publish: a `source`, URL or pattern with `*`. A sheet's `publish` wins."""
