"""Turns a video's segments into clips: the parts that every enabled stage accepts, with all their columns."""

from collections.abc import Iterator
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from motionscape.config.root import Config
from motionscape.core.arrays import Array
from motionscape.core.files import atomic, link, sha256
from motionscape.core.layout import VideoFiles, span_file
from motionscape.core.parallel import map_stored
from motionscape.core.store import Store
from motionscape.flow_pairs import FlowPairs
from motionscape.motion import motion_columns, motion_sentence
from motionscape.records.caption_windows import CaptionWindow, caption_columns, invalid_spans, load_windows
from motionscape.records.fingerprints import fingerprint_columns
from motionscape.records.frame_codes import CODES_FILE, VideoCodes
from motionscape.records.ledger import Ledger, span_columns
from motionscape.records.proxy import Crop, Proxy
from motionscape.records.scores import RelevanceScores
from motionscape.records.segments import Segment, Segmentation
from motionscape.stages.spans.appearance import Look, clip_look, rejected_strip
from motionscape.stages.spans.gate import PosedPart, posed_parts
from motionscape.timeline import Rejection, Span


def join_stages(files: VideoFiles, config: Config, store: Store, processes: int = 1) -> Ledger:
    """Writes the video's `spans` folder: its ledger and codes, each clip's cameras, and each span's thumbnails."""
    join, segmentation = _Join(files, config, store), Segmentation.load(files.segments)
    with atomic(files.spans) as folder:
        folder.mkdir()
        rows = map_stored(lambda segment: list(join.clips_of(segment, folder)), segmentation.segments, processes)
        clips = list(chain.from_iterable(rows))
        rejections = sorted([*segmentation.rejections, *invalid_spans(join.windows), *join.rejections])
        rejected = [join.rejected_row(rejection, folder) for rejection in rejections]
        VideoCodes.of(join.codes).save(folder / CODES_FILE)
        ledger = Ledger(clips, rejected)
        ledger.check(len(join.timeline))
        ledger.save(folder / files.ledger.name)
    return ledger


class _Join:
    def __init__(self, files: VideoFiles, config: Config, store: Store) -> None:
        self.files, self.config, self.store = files, config, store
        self.codes: list[Array] = []
        self.proxy = Proxy(files)
        self.timeline = self.proxy.timeline
        self.rejections: list[Rejection] = []
        self.relevance = RelevanceScores.load(files.relevance) if config.relevance.enabled else None
        self.flow = FlowPairs.load(files.flow) if config.flow.enabled else None

    @cached_property
    def windows(self) -> list[CaptionWindow]:
        return load_windows(self.files.captions) if self.config.caption.enabled else []

    def clips_of(self, segment: Segment, folder: Path) -> Iterator[dict[str, Any]]:
        min_seconds = self.config.segments.min_seconds
        for span in segment.span.without(window.span for window in self.windows if window.rejection):
            if not self.timeline.lasts(span, min_seconds):
                self.rejections.append(Rejection(span, "spans", "too short"))
            elif not self.config.pose.enabled:
                yield self._row(span, segment.crop, None) | self._look(span, segment.crop, folder).columns
            else:
                gate = self.config.pose.gate
                parts, rejections = posed_parts(self.files.trajectories, span, self.timeline, gate, min_seconds)
                self.rejections += rejections
                yield from (self._posed_row(part, segment.crop, folder) for part in parts)

    def rejected_row(self, rejection: Rejection, folder: Path) -> dict[str, Any]:
        if span := rejection.span:
            link(rejected_strip(self.proxy, span, self.store), span_file(folder, span.start_frame, ".jpg"))
        return span_columns(span, self.timeline) | {"stage": rejection.stage, "reason": rejection.reason}

    def _look(self, span: Span, crop: Crop, folder: Path) -> Look:
        look = clip_look(self.proxy, span, crop, self.store)
        link(look.strip, span_file(folder, span.start_frame, ".jpg"))
        self.codes.append(look.codes)
        return look

    def _posed_row(self, part: PosedPart, crop: Crop, folder: Path) -> dict[str, Any]:
        look, path = self._look(part.span, crop, folder), span_file(folder, part.span.start_frame, ".npz")
        part.trajectory.save(path, **part.arrays, point_colours=look.colours(part.arrays["points"], part.trajectory))
        row = self._row(part.span, crop, motion_sentence(part.trajectory)) | {"cameras_sha256": sha256(path)}
        row |= look.columns | part.columns | motion_columns(part.trajectory)
        # What could not be measured is null, whichever way a stage says so.
        return {name: None if isinstance(value, float) and np.isnan(value) else value for name, value in row.items()}

    def _row(self, span: Span, crop: Crop, measured_motion: str | None) -> dict[str, Any]:
        rate, times = self.timeline.steady_rate(span), self.timeline.time_s[span.rows]
        row = span_columns(span, self.timeline) | _picture_columns(self.proxy, crop)
        row |= {"frames": len(span), "seconds": self.timeline.seconds(span), "fps": float(rate)}
        row["frame_times_s"] = None if self.timeline.is_steady(span, rate) else times - times[0]
        row |= fingerprint_columns(self.proxy, span, self.store)
        if self.relevance:
            row["relevance"] = self.relevance.score[self.relevance.rows_of(span)].mean()
        if self.flow:
            row |= self.flow.columns(span)
        if self.config.caption.enabled:
            row |= caption_columns(self.windows, span, self.timeline, measured_motion)
        return row


def _picture_columns(proxy: Proxy, crop: Crop) -> dict[str, int]:
    scale = np.divide(proxy.info.size, proxy.info.proxy_size)
    corner = np.array([crop.x, crop.y])
    # Inwards to even numbers, so that the area can be cut from 4:2:0 video.
    start = 2 * np.ceil(corner * scale / 2 - 1e-6).astype(int)
    end = 2 * np.floor((corner + crop.size) * scale / 2 + 1e-6).astype(int)
    names = "width", "height", "crop_x", "crop_y", "crop_width", "crop_height"
    return dict(zip(names, map(int, (*proxy.info.size, *start, *(end - start))), strict=True))
