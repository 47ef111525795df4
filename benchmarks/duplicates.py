"""Are copies of real shots grouped with them, and different shots kept apart? python -m benchmarks.duplicates [FOLDER]

Each video in the folder must be one shot, unlike the others. Its copies are judged apart, so that none helps another.
"""

import os
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np

from motionscape.core.arrays import Array, Image
from motionscape.core.layout import Layout
from motionscape.core.store import Store
from motionscape.records.proxy import Proxy
from motionscape.sources.folders import videos_in
from motionscape.stages.dataset.duplicates import find_duplicates, merit
from motionscape.stages.ingest.stage import ingest
from motionscape.stages.spans.appearance import clip_look
from motionscape.timeline import Span
from motionscape.video.writer import write_video

COPY_SECONDS, COPY_FPS = 2.5, 24


def resized(image: Image, width: int) -> Image:
    return cv2.resize(image, (width, 2 * round(width * len(image) / image.shape[1] / 2)), interpolation=cv2.INTER_AREA)


def rebranded(image: Image) -> Image:
    graded = cv2.LUT(resized(image, 480), (255 * np.linspace(0, 1, 256) ** 0.75).astype(np.uint8))
    cv2.putText(graded, "BEST OF", (370, 30), cv2.FONT_HERSHEY_SIMPLEX, 0.7, (255, 255, 255), 2)
    return cv2.copyMakeBorder(graded, 40, 40, 0, 0, cv2.BORDER_CONSTANT)


COPIES: dict[str, tuple[Callable[[Image], Image], int]] = {
    "320 px wide at CRF 30": (lambda image: resized(image, 320), 30),
    "graded, with a logo and bars": (rebranded, 26),
}


def study(video: Path, layout: Layout) -> tuple[Proxy, Array, float]:
    files, store = layout.video(video.name), Store(layout.store)
    ingest(video, files, store, 640 * 480)
    proxy = Proxy(files)
    span, (width, height) = proxy.timeline.whole, proxy.info.size
    look = clip_look(proxy, span, proxy.picture_area(span), store)
    row = look.columns | {"seconds": proxy.timeline.seconds(span), "crop_width": width, "crop_height": height}
    return proxy, look.codes, merit(row)


def main(folder: Path, layout: Layout) -> None:
    videos = list(videos_in(folder, layout.root))
    originals = [study(video, layout) for video in videos]
    for name, (change, crf) in COPIES.items():
        clips = list(originals)
        for number, (proxy, _, _) in enumerate(originals):
            whole = proxy.timeline.whole
            numbers = proxy.timeline.sample(Span(len(whole) // 3, len(whole)), COPY_FPS)[: int(COPY_SECONDS * COPY_FPS)]
            path = layout.root / f"{number}-{crf}.mp4"
            write_video(path, map(change, proxy.rgb(numbers, proxy.picture_area(whole))), COPY_FPS, crf)
            clips.append(study(path, layout))
        _, codes, merits = zip(*clips, strict=True)
        found, count = find_duplicates(codes.__iter__, np.arange(len(clips)), np.array(merits)), len(videos)
        missed = [video.name for number, video in enumerate(videos) if number + count not in found.group]
        wrong = sum(clip % count != best % count for clip, best in found.group.items())
        best = sum(clip >= count for clip in found.outdone)
        print(f"{name}: {count - len(missed)} of {count} grouped, {wrong} wrongly, original best in {best}", *missed)


if __name__ == "__main__":
    cv2.setNumThreads(1)
    with tempfile.TemporaryDirectory() as scratch:
        given = sys.argv[1] if sys.argv[1:] else Path(os.environ["MOTIONSCAPE_TEST_DATA"], "footage/aerial")
        main(Path(given), Layout(Path(scratch)))
