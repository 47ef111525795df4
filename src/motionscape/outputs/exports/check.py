"""Mistakes in the export settings that can be found before any work is done."""

from collections.abc import Sequence

from motionscape.config.root import Config
from motionscape.config.unused import changed
from motionscape.core.errors import RunError
from motionscape.sources.source import Source

NEED_VIDEOS = ("webdataset", "realestate10k", "cosmos", "colmap", "nerfstudio")
NEED_CAMERAS = ("realestate10k", "tum", "colmap", "nerfstudio")
TRAINING_FORMATS = (*NEED_VIDEOS, "tum")
HONOURED_BY = {
    **dict.fromkeys(("size", "fps", "frames", "caption", "undistort"), TRAINING_FORMATS),
    "crf": ("webdataset", "realestate10k", "cosmos", "tum"),
    "shard_megabytes": ("webdataset",),
    "cosmos_frames": ("cosmos",),
    "release": ("release",),
}


def check_formats(config: Config) -> None:
    for name in config.export.formats:
        if name in NEED_VIDEOS and not config.clips.videos:
            raise RunError(f"The {name} export needs video, which `clips.videos: false` leaves out of the dataset.")
        if name in NEED_CAMERAS and not config.pose.enabled:
            raise RunError(f"The {name} export needs cameras, which `pose.enabled: false` leaves out of the dataset.")
    if not (formats := set(config.export.formats)):
        return  # as with a stage that is off, its settings may wait
    for key in changed(config.export, HONOURED_BY):
        if formats.isdisjoint(HONOURED_BY[key]):
            raise RunError(
                f"export.{key} takes effect only with one of these in export.formats: {', '.join(HONOURED_BY[key])}. "
                "Add one, or remove the setting."
            )
    if config.export.undistort and not config.pose.enabled:
        raise RunError(
            "export.undistort needs each clip's lens, which `pose.enabled: false` leaves out of the dataset."
        )


def check_filter(expression: str, sources: Sequence[Source]) -> None:
    """Tries it on a table of no rows."""
    # Imported here because the Snakefile loads this module in every job.
    from motionscape.api import UNREAD
    from motionscape.api.filtering import matches
    from motionscape.records.schema import clip_schema

    matches(clip_schema(sources).empty_table().drop_columns(list(UNREAD)), expression)
