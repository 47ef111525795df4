"""Runs made by the library from rendered flights, with the truth in place of every model."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from unittest.mock import patch

import numpy as np

from motionscape.cameras import PixelMap, pixel_grid
from motionscape.config.root import Config
from motionscape.core.files import write_json
from motionscape.core.layout import Layout
from motionscape.core.store import Store
from motionscape.flow_pairs import PAIR, FlowPairs
from motionscape.records.caption_windows import CaptionWindow, save_windows
from motionscape.records.proxy import Proxy
from motionscape.records.segments import Segment, Segmentation
from motionscape.records.tally import Tally
from motionscape.render.flight import Flight
from motionscape.sources.source import Source
from motionscape.stages.clips.stage import cut_clips
from motionscape.stages.dataset.stage import assemble
from motionscape.stages.ingest.stage import ingest
from motionscape.stages.spans.gate import PosedPart
from motionscape.stages.spans.stage import join_stages
from motionscape.timeline import Rejection, Span
from motionscape.video.writer import write_video

DOT_RADIUS, DOT_GAP = 5, 26


def settings(**groups):
    return Config.model_validate({"relevance": {"enabled": False}, "segments": {"min_seconds": 0.5}} | groups)


@dataclass(eq=False)
class Footage:
    """A video of one flight. Its first `skip` frames are rejected, and the rest become a clip."""

    name: str
    flight: Flight
    skip: int = 0
    bars: int = 0  # black rows above and below
    dotted: bool = False  # dim, with a bright dot on each of `points`
    scenes: tuple[str, ...] = ("A village among fields.",)  # of equal parts of the clip
    weather: str = "sunny"
    excerpts: list = field(default_factory=list)

    @cached_property
    def points(self):
        """Spread over the picture all through the flight."""
        chosen = []
        for number in range(0, len(self.flight), 12):
            for point, pixel in zip(*self.flight.points(number, 60), strict=True):
                others = self.flight.project(np.reshape(chosen, (-1, 3)), number)
                if not (np.linalg.norm(others - pixel, axis=1) < DOT_GAP).any():
                    chosen.append(point)
        return np.array(chosen)

    def frames(self):
        grid = pixel_grid(self.flight.size)
        for number, image in enumerate(self.flight.frames()):
            if self.dotted:
                image = 40 + image / 8
                for pixel in self.lone_dots(number)[1]:
                    x, y = pixel.round().astype(int)
                    near = np.s_[y - DOT_RADIUS : y + DOT_RADIUS + 1, x - DOT_RADIUS : x + DOT_RADIUS + 1]
                    image[near] += 180 * np.exp(-((grid[near] - pixel) ** 2).sum(-1, keepdims=True) / 6)
            yield np.pad(image.astype(np.uint8), ((self.bars, self.bars), (0, 0), (0, 0)))

    def lone_dots(self, number):
        """The points that this frame marks, and their pixels."""
        pixels = self.flight.project(self.points, number)
        inside = ((pixels > DOT_RADIUS + 1) & (pixels < np.subtract(self.flight.size, DOT_RADIUS + 2))).all(axis=1)
        points, pixels = self.points[inside], pixels[inside]
        crowded = np.tril(np.linalg.norm(pixels[:, None] - pixels, axis=-1) < 4 * DOT_RADIUS, -1).any(axis=1)
        return points[~crowded], pixels[~crowded]

    def posed(self, span):
        truth = self.flight.trajectory.take(span.rows).mapped(PixelMap(offset=(0, self.bars)))
        return PosedPart(span, truth.normalised(), {"points": truth.normalise_points(self.points)}, {})


def add_video(layout, footage, config, path=None):
    """Takes one video through the per-video stages. `path` is a file to use in place of the rendering."""
    if path is None:
        path = layout.root / "videos" / footage.name
        write_video(path, footage.frames(), footage.flight.fps)
    source = Source(footage.name, str(path), excerpts=footage.excerpts)
    files, store = layout.video(source.id), Store(layout.store)
    ingest(path, files, store, config.ingest.proxy_pixels)
    proxy = Proxy(files)
    span = Span(footage.skip, len(proxy.timeline))
    rejections = [Rejection(Span(0, footage.skip), "relevance", "not a flight")] * bool(footage.skip)
    Segmentation([Segment(span, proxy.picture_area(span))], rejections).save(files.segments)
    edges = np.linspace(span.start_frame, span.end_frame, len(footage.scenes) + 1).astype(int).tolist()
    words = zip(map(Span, edges, edges[1:]), footage.scenes, strict=True)
    save_windows(
        files.captions, [CaptionWindow(part, footage.weather, "farmland", scene, "Low sun.") for part, scene in words]
    )
    # Flow rises by one with each frame, so that a window's own mean is known.
    pairs = [(number, number + 1, 1 / footage.flight.fps, number, 1) for number in span.frames[:-1]]
    FlowPairs("known", np.array(pairs, PAIR)).save(files.flow)
    with patch("motionscape.stages.spans.stage.posed_parts", lambda _, span, *rest: ([footage.posed(span)], [])):
        ledger = join_stages(files, config, store)
    cut_clips(path, proxy, ledger.clip_spans, config.clips, store, 1, files.clips)
    return source


def publish(layout, sources, config, **options):
    write_json(layout.tally, Tally, assemble(layout, sources, config, **options))


def build(root: Path, footages, config):
    layout = Layout(root)
    sources = [add_video(layout, footage, config) for footage in footages]
    publish(layout, sources, config)
    return layout, sources


def dot_errors(image, pixels):
    """How far the middle of a bright dot is from each of these pixels; infinite where there is none."""
    grey, grid, errors = image.mean(axis=-1), pixel_grid(image.shape[1::-1]), []
    for pixel in pixels:
        x, y = np.nan_to_num(pixel).round().astype(int)
        if DOT_RADIUS <= x < grey.shape[1] - DOT_RADIUS and DOT_RADIUS <= y < grey.shape[0] - DOT_RADIUS:
            near = np.s_[y - DOT_RADIUS : y + DOT_RADIUS + 1, x - DOT_RADIUS : x + DOT_RADIUS + 1]
            weight = np.maximum(grey[near] - 110, 0)[..., None]
            middle = (weight * grid[near]).sum(axis=(0, 1)) / weight.sum() if weight.any() else np.inf
            errors.append(np.linalg.norm(middle - pixel))
    return errors


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def hugging_face(*arguments, **options):
    """`datasets.load_dataset`, kept from reporting the use to its makers."""
    import datasets

    with patch.multiple(datasets.config, HF_HUB_OFFLINE=True, HF_UPDATE_DOWNLOAD_COUNTS=False):
        return datasets.load_dataset(*map(str, arguments), **options)
