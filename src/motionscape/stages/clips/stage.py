"""Cuts a video's clips, through the store."""

from collections.abc import Sequence
from contextlib import ExitStack
from functools import cache, partial
from pathlib import Path

from motionscape.config.curation import ClipSettings
from motionscape.core.files import atomic
from motionscape.core.layout import span_file
from motionscape.core.store import Store
from motionscape.core.versions import VERSIONS
from motionscape.records.proxy import Proxy
from motionscape.stages.clips.cutting import write_clip
from motionscape.stages.clips.seeking import NumberedSource
from motionscape.timeline import Span


def cut_clips(
    path: Path | None,
    proxy: Proxy,
    spans: Sequence[Span],
    settings: ClipSettings,
    store: Store,
    threads: int,
    folder: Path,
) -> None:
    if proxy.table.breaks.any():
        settings = settings.model_copy(update={"copy_frames": False})
    with ExitStack() as stack, atomic(folder) as new_folder:

        @cache
        def source() -> NumberedSource:
            assert path
            return stack.enter_context(NumberedSource(path, proxy.table.pts, threads))

        def write(span: Span, clip: Path) -> None:
            write_clip(clip, source(), span, proxy.timeline.steady_rate(span), settings)

        new_folder.mkdir()
        for span in spans:
            key = span, settings.copy_frames, settings.crf, settings.preset, VERSIONS["clips"]
            stored = store.fetch("clips", proxy.info.content_hash, key, ".mp4", partial(write, span))
            store.publish(stored, span_file(new_folder, span.start_frame, ".mp4"))
            span_file(new_folder, span.start_frame, ".sha256").write_text(store.checksum(stored))
