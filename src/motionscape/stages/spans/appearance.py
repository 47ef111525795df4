"""All that the spans stage reads from the proxy: thumbnails, picture measures and codes, through the store."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from motionscape.cameras import PixelMap, Trajectory, invert, transform
from motionscape.core.arrays import Array
from motionscape.core.store import Store
from motionscape.core.versions import VERSIONS
from motionscape.records.frame_codes import WORDS, frame_code
from motionscape.records.picture_quality import picture_columns
from motionscape.records.proxy import Crop, Proxy, luma
from motionscape.records.thumbnails import load_strip, save_strip, tile_frames
from motionscape.timeline import Span

CODES_PER_SECOND = 30
UNSEEN_GREY = 128
STRIP, CODES, MEASURES = "strip.jpg", "codes.npy", "measures.json"


@dataclass(frozen=True)
class Look:
    strip: Path
    tile_frames: Array  # counted from the clip's start
    from_clip_pixels: PixelMap  # to the picture's area, taken as one pixel wide and high
    codes: Array
    columns: dict[str, Any]

    def colours(self, points: Array, cameras: Trajectory) -> Array:
        """Each point's RGB in the thumbnail that sees it from nearest."""
        colours, nearest = np.full((len(points), 3), UNSEEN_GREY, np.uint8), np.full(len(points), np.inf)
        for row, tile in zip(self.tile_frames, load_strip(self.strip, len(self.tile_frames)), strict=True):
            seen = transform(invert(cameras.cam_to_world[row]), points)
            ahead = np.flatnonzero((seen[:, 2] > 0) & (seen[:, 2] < nearest))
            places = self.from_clip_pixels.pixels(cameras.lens(row).project(seen[ahead])) + 0.5
            inside = ((places >= 0) & (places < 1)).all(axis=1)
            x, y = (places[inside] * tile.shape[1::-1]).astype(int).T
            colours[ahead[inside]], nearest[ahead[inside]] = tile[y, x], seen[ahead[inside], 2]
        return colours


def clip_look(proxy: Proxy, span: Span, crop: Crop, store: Store) -> Look:
    tiles = tile_frames(len(span), proxy.timeline.seconds(span))

    def write(folder: Path) -> None:
        folder.mkdir()
        shown, codes = set(span.start_frame + tiles), []
        numbers = sorted(shown.union(proxy.timeline.sample(span, CODES_PER_SECOND)))
        images = []
        for number, frame in zip(numbers, proxy.decode(numbers), strict=True):
            if (code := frame_code(crop.of(luma(frame)))) is not None:
                codes.append(code)
            if number in shown:
                images.append(crop.of(np.asarray(frame.to_ndarray(format="rgb24"), np.uint8)))
        save_strip(folder / STRIP, images)
        np.save(folder / CODES, np.array(codes, "<u4").reshape(-1, WORDS))
        (folder / MEASURES).write_text(json.dumps(picture_columns(images)))

    key = span, crop, proxy.info.proxy_key, VERSIONS["spans"]
    folder = store.fetch("looks", proxy.info.content_hash, key, "", write)
    to_unit = proxy.to_clip_pixels(crop).inverse().then(PixelMap.resize(crop.size, (1, 1)))
    return Look(folder / STRIP, tiles, to_unit, np.load(folder / CODES), json.loads((folder / MEASURES).read_bytes()))


def rejected_strip(proxy: Proxy, span: Span, store: Store) -> Path:
    def write(path: Path) -> None:
        save_strip(path, list(proxy.rgb(span.start_frame + tile_frames(len(span), proxy.timeline.seconds(span)))))

    return store.fetch("looks", proxy.info.content_hash, (span, proxy.info.proxy_key, VERSIONS["spans"]), ".jpg", write)
