"""Settings about where things run and come from. None of them changes a result."""

from pydantic import Field, PositiveInt

from motionscape.config.section import Section, UserPath


class ClusterSettings(Section):
    account: str | None = None
    """The Slurm account. Null leaves it to Slurm."""
    partition: str | None = None
    """Where jobs without a GPU go. Null is Slurm's default partition."""
    gpu_partition: str | None = None
    """Where jobs with a GPU go. Null means `partition`."""
    gpu_model: str | None = None
    """As Slurm names it, such as `a100`. Null takes any."""
    max_minutes: PositiveInt = 1440
    """The most time that a job asks for."""
    max_threads: PositiveInt = 8
    """The most threads that a job asks for."""


class DownloadSettings(Section):
    folder: UserPath | None = None
    """Where downloads are kept for all runs. Null is `motionscape/downloads` in the user's cache folder."""
    cookies: UserPath | None = None
    """A cookies file in Netscape format, for sites that want a login."""
    max_height: PositiveInt = 2160
    """The largest resolution to take where a site offers several."""
    pause_seconds: float = Field(5, ge=0)
    """The least time between the starts of two downloads from one site, over all jobs."""
    retry_unavailable: bool = False
    """Ask again for videos that were removed or private in an earlier run."""
