"""Cuts the chosen clips into windows and writes them in one format, counting what it can't use."""

import itertools
from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pyarrow.compute as pc

from motionscape.api import Clips
from motionscape.api.published_clip import Clip
from motionscape.config.export import ExportSettings
from motionscape.core.files import write_json
from motionscape.core.hashing import digest
from motionscape.core.layout import Layout
from motionscape.core.owned_folder import owned_folder
from motionscape.core.progress import progress
from motionscape.core.store import Store
from motionscape.core.tables import table_writer
from motionscape.outputs.exports import colmap, cosmos, nerfstudio, realestate10k, tum, webdataset
from motionscape.outputs.exports.format import Format, Sample
from motionscape.outputs.exports.media import fetch_media
from motionscape.records.export_summary import SUMMARY_FILE, ExportSummary
from motionscape.records.schema import SPLITS
from motionscape.windows import COLUMN_NAMES, Window, why_no_window, windows_of

FORMATS: dict[str, Format] = {
    module.__name__.rpartition(".")[2]: module.FORMAT
    for module in (webdataset, realestate10k, cosmos, tum, colmap, nerfstudio)
}


def encode_ahead(clips: Clips, sources: Collection[str], settings: ExportSettings, store: Store, threads: int) -> None:
    """Fills the store with these sources' windows, so that the job of each format only links and packs them."""
    clips = Clips(clips.root, clips.table.filter(pc.is_in(clips.table["source"], pa.array(sources, pa.string()))))

    def encode(clip: Clip) -> None:
        for form in (FORMATS[name] for name in settings.formats if name in FORMATS):
            for window in _usable_windows(clip, form, settings)[0]:
                fetch_media(window, form.media, settings.crf, store)

    with ThreadPoolExecutor(threads) as pool:
        # By position, so that the waiting tasks hold no rows or cameras.
        for _ in progress(pool.map(lambda at: encode(clips[at]), range(len(clips))), len(clips), "clips"):
            pass


def export(dataset: Clips, name: str, settings: ExportSettings, layout: Layout, store: Store) -> ExportSummary:
    form, clips = FORMATS[name], dataset.where(settings.filter)
    summary = ExportSummary(settings.filter, filtered_out=len(dataset) - len(clips))
    schema = pa.schema(
        [("window_id", pa.string()), *map(clips.table.schema.field, [*COLUMN_NAMES, *clips.custom_columns])]
    )
    with owned_folder(layout.exports / name, store.hard_links) as folder:
        with table_writer(folder.claim("windows.parquet"), schema) as add_row:

            def samples_of(some: Sequence[int]) -> Iterator[Sample]:
                for clip in progress((clips[at] for at in some), len(some), "clips"):
                    windows, reason = _usable_windows(clip, form, settings)
                    summary.count(clip["split"], [len(window) / window.fps for window in windows], reason)
                    for window in windows:
                        add_row(window.columns)
                        yield Sample(window, fetch_media(window, form.media, settings.crf, store))

            for split in SPLITS:
                samples = samples_of(_shuffled(clips, split))
                if first := next(samples, None):
                    form.write(folder, split, itertools.chain([first], samples), settings)
        write_json(folder.claim(SUMMARY_FILE), ExportSummary, summary)
    return summary


def _usable_windows(clip: Clip, form: Format, settings: ExportSettings) -> tuple[list[Window], str]:
    """And the reason, in case there are none."""
    settings = form.adapt(settings)
    windows = windows_of(clip, settings)
    refusals = [form.refusal(window, settings) for window in windows]
    usable = [window for window, refusal in zip(windows, refusals, strict=True) if not refusal]
    return usable, next(filter(None, refusals), None) or why_no_window(clip, settings)


def _shuffled(clips: Clips, split: str) -> list[int]:
    """So that a shard holds many videos, and in an order that added clips don't disturb."""
    ids, splits = (clips.table[name].to_pylist() for name in ("clip_id", "split"))
    return sorted((at for at in range(len(ids)) if splits[at] == split), key=lambda at: digest(ids[at]))
