"""How many clips of real aerial footage are found to the frame in changed copies, listed, or placed wrongly.

python -m benchmarks.rebuild [FOLDER OF VIDEOS]
"""

import argparse
import itertools
import os
import tempfile
from collections import Counter, defaultdict
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np
from av.video.frame import PictureType
from av.video.reformatter import VideoReformatter

from motionscape.config.curation import IngestSettings
from motionscape.core.layout import Layout
from motionscape.core.store import Store
from motionscape.outputs.release.evidence import Wanted
from motionscape.outputs.release.locating import locate
from motionscape.outputs.release.reel import Reel
from motionscape.records.fingerprints import fingerprint_columns
from motionscape.records.proxy import Proxy
from motionscape.sources.folders import videos_in
from motionscape.stages.ingest.stage import ingest
from motionscape.timeline import Span
from motionscape.video.picture import Picture
from motionscape.video.source import SourceVideo

MOST_FRAMES, CLIP_SECONDS = 240, 2.5
OTHER = -1  # a frame that is not the source's


@dataclass(frozen=True)
class Change:
    height: int = 480  # at most
    crf: int = 23
    step: int = 1
    intro_s: float = 0
    outro_s: float = 0
    is_other: bool = False
    wavers: bool = False  # every third frame is the next one, as when a rate is halved by rounded timestamps

    def numbers(self, frames: int, fps: float) -> list[int]:
        intro, outro = ([OTHER] * round(seconds * fps) for seconds in (self.intro_s, self.outro_s))
        numbers = [*intro, *([OTHER] * frames if self.is_other else range(frames)), *outro][:: self.step]
        return [min(n + (self.wavers and at % 3 == 0), frames - 1) for at, n in enumerate(numbers)]


CHANGES = {
    "re-encoded": Change(),
    "scaled to 240p": Change(240),
    "half the rate": Change(step=2),
    "3 s of intro": Change(intro_s=3),
    "all four, and an outro": Change(240, step=2, intro_s=3, outro_s=0.5),
    "240p, half the rate, unevenly": Change(240, step=2, wavers=True),
    "240p, crf 30": Change(240, 30),
    "240p, crf 30, intro": Change(240, 30, intro_s=3),
    "240p, crf 30, half the rate": Change(240, 30, step=2),
    "another video": Change(240, is_other=True),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    default = Path(os.environ.get("MOTIONSCAPE_TEST_DATA", ""), "footage", "aerial")
    parser.add_argument("folder", nargs="?", type=Path, default=default)
    cv2.setNumThreads(1)
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    listed: dict[str, Counter[str]] = defaultdict(Counter)
    sizes = Counter[str]()
    with tempfile.TemporaryDirectory() as temporary:
        layout = Layout(Path(temporary))
        videos = list(videos_in(parser.parse_args().folder, layout.root))
        other = _first_frames(videos[-1])
        for video in videos:
            ingest(video, layout.video(video.name), Store(layout.store), IngestSettings().proxy_pixels)
            proxy, frames = Proxy(layout.video(video.name)), _first_frames(video)
            fps = float(proxy.timeline.steady_rate(Span(0, len(frames))))
            length = round(CLIP_SECONDS * fps)
            spans = [Span(start, start + length) for start in range(0, len(frames) - length + 1, length)]
            rows = [
                fingerprint_columns(proxy, span, Store(layout.store))
                | {"source_frames": len(frames), "start_frame": span.start_frame, "frames": length}
                | {"fps": fps, "frame_times_s": None}
                for span in spans
            ]
            sizes.update(bytes=sum(len(str(row["fingerprints"])) * 3 // 4 for row in rows), frames=length * len(rows))
            for name, change in CHANGES.items():
                numbers = np.array(change.numbers(len(frames), fps))
                shown = [other[at % len(other)] if n == OTHER else frames[n] for at, n in enumerate(numbers)]
                _encode(layout.root / "copy.mp4", shown, frames[0], fps / change.step, change)
                reel = Reel.scan(layout.root / "copy.mp4", layout.root)
                matches = locate([Wanted.of(row) for row in rows], reel.thumbnails, reel.timeline)
                for span, match in zip(spans, matches, strict=True):
                    if isinstance(match, str):
                        counts[name]["listed"] += 1
                        listed[name][video.stem] += 1
                    else:
                        is_right = np.array_equal(numbers[match.frames], span.start_frame + match.rows)
                        counts[name][match.settled_by if is_right else "wrong"] += 1
            other = frames
    kinds = "pictures", "time", "listed", "wrong"
    print("| copy | right, by pictures | right, by time | listed | wrong |\n|---|---|---|---|---|")
    for name, count in counts.items():
        print(f"| {name} | {' | '.join(str(count[kind]) for kind in kinds)} |")
    print(f"\n{len(videos)} videos. Fingerprints take {sizes['bytes'] / sizes['frames']:.0f} bytes a frame.")
    for name in (name for name in listed if not CHANGES[name].is_other):
        print(f"Listed, {name}: {', '.join(f'{video} {count}' for video, count in listed[name].items())}")


def _first_frames(path: Path) -> list[av.VideoFrame]:
    with SourceVideo(path) as source:
        frames = list(itertools.islice(source.frames(), MOST_FRAMES))
        picture = Picture.of(frames[0], source.stream)
        return list(picture.convert(frames, _no_higher(picture.size, Change.height)))


def _no_higher(size: tuple[int, int], most: int) -> tuple[int, int]:
    height = min(size[1], most)
    return 2 * round(size[0] * height / size[1] / 2), height


def _encode(path: Path, frames: list[av.VideoFrame], like: av.VideoFrame, fps: float, change: Change) -> None:
    rate, converter = Fraction(fps).limit_denominator(1001), VideoReformatter()
    with av.open(str(path), "w") as container:
        options = {"crf": str(change.crf), "preset": "veryfast", "threads": "1"}
        stream = container.add_stream("libx264", rate, options=options)
        stream.width, stream.height = _no_higher((like.width, like.height), change.height)
        for number, frame in enumerate(frames):
            frame = converter.reformat(frame, stream.width, stream.height, interpolation="BICUBIC", threads=1)
            frame.pts, frame.time_base, frame.pict_type = number, 1 / rate, PictureType.NONE
            container.mux(stream.encode(frame))
        container.mux(stream.encode())


if __name__ == "__main__":
    main()
