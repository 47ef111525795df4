"""The checks for unsuitable footage: what they do to real flights, what they cost, and how many made cases they catch.

Every third real video is set aside. No limit was chosen on those, nor on cases made from them.
"""

import argparse
import os
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from scipy.ndimage import median_filter

from benchmarks.unsuitable_cases import FPS, KINDS, Case, Maker
from motionscape.config.pose import GateSettings
from motionscape.core.layout import VideoFiles
from motionscape.core.store import Store
from motionscape.poses.backends.interface import TracksBackend
from motionscape.poses.false_motion.checks import DRIFTING_SKY, FROZEN, STILL_PICTURE, MotionChecks, checks_path
from motionscape.poses.false_motion.frame_changes import FrameChanges
from motionscape.poses.solution import Solution, solution_path
from motionscape.poses.tracking.tracked_shot import TrackedShot
from motionscape.records.proxy import Proxy
from motionscape.records.segments import Segment, Segmentation
from motionscape.stages.ingest.stage import ingest
from motionscape.stages.segments.layout.examine import LIMITS, examine, windows, with_layouts
from motionscape.stages.spans.gate import PosedPart, posed_parts
from motionscape.stages.trajectories import write_trajectories
from motionscape.timeline import Rejection, Span
from motionscape.video.writer import write_video

NEW_REASONS = (*LIMITS, FROZEN, STILL_PICTURE, DRIFTING_SKY)
EXCERPT_S = 3.0  # short shots give the layout less evidence than whole videos do
CROP_SLACK_PX = 10


@dataclass(frozen=True)
class Outcome:
    segments: list[Segment]
    parts: list[PosedPart]
    rejections: list[Rejection]


def ingested(video: Path, scratch: Path) -> Proxy:
    files = VideoFiles(scratch / video.stem)
    ingest(video, files, Store(scratch / "store"), 640 * 480)
    return Proxy(files)


def curate(proxy: Proxy, folder: Path, min_seconds: float = 0.5) -> Outcome:
    """The whole video as one shot, from its layout to the gate."""
    span, store = proxy.timeline.whole, Store(folder / "store")
    found = with_layouts(Segmentation([Segment(span, proxy.picture_area(span))], []), proxy, store)
    if not found.segments:
        return Outcome([], [], found.rejections)
    write_trajectories(folder / "solved", proxy, found.segments, TracksBackend(), None, store)
    return Outcome(found.segments, *posed_parts(folder / "solved", span, proxy.timeline, GateSettings(), min_seconds))


def is_right(case: Case, outcome: Outcome, folder: Path) -> bool:
    if case.reason:
        rejected = [each.span for each in outcome.rejections if case.reason in each.reason]
        hovers = [part.span for part in outcome.parts if part.columns["camera_movement"] == "hover"]
        return not case.false.without(rejected + hovers * (case.reason == "sky"))
    if not outcome.segments or any(each.reason in NEW_REASONS for each in outcome.rejections):
        return False
    (segment,), whole = outcome.segments, (0, 0, *case.frames[0].shape[1::-1])
    solution = Solution.load(solution_path(folder / "solved", segment.span))
    if case.repeated is not None:
        return bool((solution.repeated != case.repeated).sum() <= 0.1 * case.repeated.sum())
    if case.inset:
        share = np.prod(case.inset.size) / np.prod(segment.crop.size)
        return bool(segment.insets and 0.9 * share < solution.overlay_share < 1.5 * share)
    return not segment.insets and np.abs(np.subtract(segment.crop, case.picture or whole)).max() <= CROP_SLACK_PX


def made_cases(proxies: list[Proxy], count: int, seed: int) -> None:
    for number, (kind, make) in enumerate(KINDS.items()):
        missed, published = [], 0
        for index in range(count):
            maker = Maker(proxies, [seed, number, index])
            case = make(maker)
            with tempfile.TemporaryDirectory() as name:
                write_video(video := Path(name, "case.mp4"), case.frames, FPS, crf=int(maker.rng.integers(18, 31)))
                outcome = curate(ingested(video, Path(name)), Path(name))
                if not is_right(case, outcome, Path(name)):
                    missed.append(index)
                    published += any(part.span.overlap(case.false) for part in outcome.parts)
        print(
            f"  {kind:16}{count - len(missed):3} of {count} right; of the rest {missed}, {published} published",
            flush=True,
        )


def real_flights(proxies: list[Proxy]) -> None:
    rejected, scores, checks = dict.fromkeys(NEW_REASONS, 0), [], []
    total_s = added_s = 0.0
    excerpts = faulty = altered = doubled = 0
    unchanged_s, least_change = 0.0, np.inf
    for proxy in proxies:
        span = proxy.timeline.whole
        with tempfile.TemporaryDirectory() as name:
            start_s = time.process_time()
            outcome = curate(proxy, Path(name))
            total_s += time.process_time() - start_s
            checks += [MotionChecks.load(checks_path(Path(name, "solved"), span)) for _ in outcome.segments]
        changes, seconds = _timed_checks(proxy)
        added_s, doubled = added_s + seconds, doubled + changes.doubled().sum()
        unchanged_s = max(unchanged_s, np.diff(proxy.timeline.edges_s[[*changes.new_pictures, len(span)]]).max())
        least_change = min(
            least_change, median_filter(changes.levels[1:], round(len(span) / proxy.timeline.seconds(span))).min()
        )
        for each in (each for each in outcome.rejections if each.reason in rejected):
            rejected[each.reason] += len(each.span)
        length = round(EXCERPT_S * len(span) / proxy.timeline.seconds(span))
        for piece in *windows(span), *(Span(first, first + length) for first in range(0, len(span) - length, length)):
            layout = examine(proxy, piece, proxy.picture_area(span))
            scores.append(layout.scores)
            excerpts, faulty = excerpts + 1, faulty + bool(layout.fault)
            altered += bool(layout.insets) or layout.crop != proxy.picture_area(span)
    print(f"  {len(proxies)} videos, {sum(len(proxy.timeline) for proxy in proxies)} frames; rejected: {rejected}")
    print(f"  of {excerpts} windows and excerpts, {faulty} rejected and {altered} given bars or an inset")
    for reason, limit in LIMITS.items():
        print(f"  {reason}: at most {max(each.get(reason, 0) for each in scores):.2f}, limit {limit}")
    print(f"  still picture: misfit at least {min(each.still_picture_misfit for each in checks):.3f}")
    print(
        f"  frozen: unchanged for at most {unchanged_s:.2f} s; median change over a second at least {least_change:.3f}"
    )
    print(f"  doubled: {doubled} frames")
    print(f"  drifting sky: share at most {max(each.still_ground_share for each in checks):.2f}")
    print(f"  the checks take {added_s:.1f} CPU-s, {added_s / (total_s - added_s):.1%} of the rest of the pose stage")


def _timed_checks(proxy: Proxy) -> tuple[FrameChanges, float]:
    span, changes = proxy.timeline.whole, FrameChanges()
    frames = list(proxy.grey(span.frames, proxy.picture_area(span)))
    shot = TrackedShot.of(frames, proxy.timeline.time_s)
    start_s = time.process_time()
    for window in windows(span):
        examine(proxy, window, proxy.picture_area(span))
    list(changes.watch(frames))
    changes.doubled()
    MotionChecks.of(shot, changes)
    return changes, time.process_time() - start_s


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=("real", "made"))
    parser.add_argument("--part", choices=("tuning", "aside"), nargs="+", default=("tuning", "aside"))
    parser.add_argument("--cases", type=int, default=15, help="of each kind")
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    if not os.environ.get("MOTIONSCAPE_TEST_DATA"):
        parser.error("set MOTIONSCAPE_TEST_DATA")
    data = Path(os.environ["MOTIONSCAPE_TEST_DATA"])
    videos = sorted((data / "footage" / "aerial").iterdir()) + sorted((data / "poses").glob("*.mp4"))
    cv2.setNumThreads(1)
    for part in args.part:
        print(part, flush=True)
        with tempfile.TemporaryDirectory() as scratch:
            chosen = (video for number, video in enumerate(videos) if (number % 3 == 2) == (part == "aside"))
            proxies = [ingested(video, Path(scratch)) for video in chosen]
            if args.what == "real":
                real_flights(proxies)
            else:
                made_cases(proxies, args.cases, 2 * args.seed + (part == "aside"))


if __name__ == "__main__":
    main()
