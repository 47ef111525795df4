"""Encodes a window's video or images, through the store."""

from pathlib import Path

import cv2

from motionscape.core.store import Store
from motionscape.core.versions import VERSIONS
from motionscape.outputs.exports.format import Media, image_name
from motionscape.video.writer import write_video
from motionscape.windows import Window

JPEG_QUALITY = 95


def fetch_media(window: Window, kind: Media, crf: int, store: Store) -> Path | None:
    """Formats that want the same pictures get the same file."""
    clip = window.clip
    if clip["file_name"] is None:
        return None
    if kind == "video" and window.is_whole_clip:
        return clip.video
    lens = clip["cameras_sha256"] if window.framing.undistort else None
    key = clip["video_sha256"], window.rows.tolist(), window.framing, lens, VERSIONS["export_part"]

    def write_images(folder: Path) -> None:
        folder.mkdir()
        for row, image in enumerate(window.images()):
            jpeg = cv2.imencode(".jpg", image[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])[1]
            (folder / image_name(row)).write_bytes(jpeg.tobytes())

    def encode(path: Path) -> None:
        write_video(path, window.images(), window.fps, crf)

    if kind == "images":
        return store.fetch("windows", clip["source_sha256"], key, "", write_images)
    return store.fetch("windows", clip["source_sha256"], (key, window.fps, crf), ".mp4", encode)
