"""The columns of the two published tables."""

from collections.abc import Iterable

import pyarrow as pa

from motionscape import flow_pairs, motion
from motionscape.core.hashing import clip_id_prefix
from motionscape.poses.gate.columns import COLUMNS as POSE_COLUMNS
from motionscape.records import caption_windows, fingerprints, picture_quality
from motionscape.records.columns import Column
from motionscape.records.format_version import FORMAT_VERSION, VERSION_KEY
from motionscape.sources.source import Source

# Where two splits are joined the earlier wins: what a model may have trained on can't test it.
SPLITS = ("train", "validation", "test")

_SPAN = [
    Column("source", pa.string(), "The path from the input folder, or as much of the URL as is fit to publish."),
    Column("start_frame", pa.int64(), "The first frame, counted in the order in which the source decodes."),
    Column("end_frame", pa.int64(), "The frame after the last."),
    Column("start_s", pa.float64(), "When the first frame is shown, in seconds from the source's first frame."),
    Column("end_s", pa.float64(), "When the last frame ends."),
]
_CLIP = [
    Column("clip_id", pa.string(), "The same for as long as the source's name and content and the frames are."),
    Column("file_name", pa.string(), "The video, relative to the dataset. Null with `clips.videos: false`."),
    Column("cameras", pa.string(), "The `.npz` file of cameras, relative to the dataset."),
    *_SPAN,
    Column("frames", pa.int64(), "The number of frames."),
    Column("seconds", pa.float64(), "The duration."),
    Column("fps", pa.float64(), "The steady rate at which the clip plays."),
    Column("frame_times_s", pa.list_(pa.float64()), "Each frame's true time if the source's rate varies; else null."),
    Column("width", pa.int32(), "In pixels, upright."),
    Column("height", pa.int32(), "In pixels, upright."),
    Column("crop_x", pa.int32(), "The left edge of the picture inside any bars, black or blurred."),
    Column("crop_y", pa.int32(), "Its top edge."),
    Column("crop_width", pa.int32(), "Its width."),
    Column("crop_height", pa.int32(), "Its height."),
    Column("relevance", pa.float32(), "CLIP's mean probability of any wanted prompt."),
    Column("kept_by_user", pa.bool_(), "True if a `keep` in the `edits` sheet covers any of its frames."),
]
_SELECTION = [
    Column("duplicate_group", pa.string(), "Of clips that show the same footage, the best one's id; else null."),
    Column("best_copy", pa.bool_(), "False if a better copy is marked true. Clips with no duplicate are true."),
    Column("split", pa.string(), "train, validation or test; the same for a video and all that is tied to it."),
]
# A sheet may fill these in, or correct them.
CREDITS = [
    Column("url", pa.string(), "The source's public address: its page on a video site, or the sheet's `url`."),
    Column("title", pa.string(), "The source's title."),
    Column("uploader", pa.string(), "Who published it."),
    Column("license", pa.string(), "Its licence as the site words it. Null does not mean free."),
]
_SOURCE = [
    Column("source_sha256", pa.string(), "Of the source file."),
    Column("source_codec", pa.string(), "As FFmpeg names it."),
    Column("source_format", pa.string(), "The site's name for the version that was downloaded."),
]

CLIP_COLUMNS = [
    *_CLIP,
    *caption_windows.COLUMNS,
    *flow_pairs.COLUMNS,
    *motion.COLUMNS,
    *POSE_COLUMNS,
    *picture_quality.COLUMNS,
    *_SELECTION,
    *CREDITS,
    *_SOURCE,
    *fingerprints.COLUMNS,
    Column("video_sha256", pa.string(), "Of the clip's video."),
    Column("cameras_sha256", pa.string(), "Of its file of cameras."),
]
REJECTED_COLUMNS = [
    *_SPAN,
    Column("stage", pa.string(), "The stage that rejected the frames."),
    Column("reason", pa.string(), "Why."),
]


def clip_id(source: str, content_hash: str, start_frame: int, end_frame: int) -> str:
    return f"{clip_id_prefix(source, content_hash)}_{start_frame:07d}_{end_frame:07d}"


def video_name(clip_id: str) -> str:
    return f"videos/{clip_id[:2]}/{clip_id}.mp4"


def cameras_name(clip_id: str) -> str:
    return f"cameras/{clip_id[:2]}/{clip_id}.npz"


def schema(columns: list[Column]) -> pa.Schema:
    fields = [(column.name, column.type) for column in columns]
    return pa.schema(fields, metadata={VERSION_KEY: str(FORMAT_VERSION)})


def clip_schema(sources: Iterable[Source]) -> pa.Schema:
    """Our columns, then those of the user's sheets."""
    headers = (header for source in sources for excerpt in source.excerpts for header in excerpt.columns)
    ours = {column.name for column in CLIP_COLUMNS}
    theirs = [name for name in map(published_name, dict.fromkeys(headers)) if name not in ours]
    return schema([*CLIP_COLUMNS, *(Column(name, pa.string(), "From the sheet.") for name in dict.fromkeys(theirs))])


def published_name(sheet_header: str) -> str:
    """The column that carries one of the user's. It displaces none of ours, and no loader takes it for a video."""
    if sheet_header == "licence":
        return "license"
    taken = {column.name for column in CLIP_COLUMNS} - {column.name for column in CREDITS}
    name = f"sheet_{sheet_header}" if sheet_header in taken | {"file_names"} else sheet_header
    return f"{name}_text" if name.endswith(("_file_name", "_file_names")) else name
