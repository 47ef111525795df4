"""`motionscape rebuild`: turns a release and its sources into a dataset again."""

import functools
import itertools
import json
import shutil
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from multiprocessing.pool import ThreadPool
from operator import itemgetter
from pathlib import Path

import pyarrow as pa
from filelock import Timeout

from motionscape.config.machines import DownloadSettings
from motionscape.core.errors import InputError, RunError
from motionscape.core.files import atomic, remove_partials, stamp
from motionscape.core.hashing import digest
from motionscape.core.layout import Layout
from motionscape.core.locks import file_lock
from motionscape.core.owned_folder import OwnedFolder, owned_folder
from motionscape.core.progress import progress
from motionscape.core.store import Store
from motionscape.core.tables import table_writer
from motionscape.core.terminal import printable
from motionscape.outputs.release.checking import OTHER_PICTURES
from motionscape.outputs.release.finding import MOST_STRAYS, SOURCE_COLUMNS, Candidate, Finder
from motionscape.outputs.release.package import METADATA, PROVENANCE, Row
from motionscape.outputs.release.recutting import Recutter
from motionscape.outputs.release.released import Release
from motionscape.outputs.release.verify import camera_faults, video_faults
from motionscape.records.columns import Column
from motionscape.records.schema import REJECTED_COLUMNS, schema, video_name

COLUMNS = [
    Column("matched_by", pa.string(), "What settled the frames: release (its video), checksum, pictures or time."),
    Column(
        "released_frames", pa.list_(pa.int64()), "Each frame's number in the original source; null if that was used."
    ),
]
MISSING_COLUMNS = [Column("clip_id", pa.string(), "The clip that could not be rebuilt."), *REJECTED_COLUMNS]
BAD_FILE = "its file in the release is missing or damaged"
MOST_SHOWN = 20
DEFAULT_DOWNLOADS = DownloadSettings()


@dataclass
class Rebuilt:
    layout: Layout
    matched_by: Counter[str] = field(default_factory=Counter)
    missing: Counter[tuple[str, str]] = field(default_factory=Counter)  # clips, by source and reason

    def __str__(self) -> str:
        ways = ", ".join(f"{way}: {count:,}" for way, count in self.matched_by.most_common())
        lines = [f"Clips rebuilt in {self.layout.dataset}: {self.matched_by.total():,}."]
        lines += [f"  Matched by {ways}."] * bool(ways)
        if self.missing:
            lines.append(f"Clips not rebuilt: {self.missing.total():,}. {self.layout.rejected} lists each.")
            shown = self.missing.most_common(MOST_SHOWN)
            lines += [f"  {count:,} of {printable(source)}: {reason}" for (source, reason), count in shown]
        return "\n".join(lines)


def rebuild(
    release_path: Path,
    output: Path,
    folders: Sequence[Path] = (),
    downloads: DownloadSettings | None = DEFAULT_DOWNLOADS,
    jobs: int = 1,
) -> Rebuilt:
    """Looks for sources in `folders` first, and downloads the rest unless `downloads` is None."""
    try:
        return _rebuild(Release(release_path), Layout(output), folders, downloads, jobs)
    except OSError as error:
        raise RunError(f"{error}. Finished clips are kept for the next try.") from error


def _rebuild(
    release: Release, layout: Layout, folders: Sequence[Path], downloads: DownloadSettings | None, jobs: int
) -> Rebuilt:
    output = layout.root
    result, work = Rebuilt(layout), layout.work / "rebuild"
    _check_output(release, layout, work)
    added = schema(COLUMNS)
    kept = [each for each in release.schema if each.name not in ("fingerprints", *added.names)]
    with ExitStack() as stack:
        work.mkdir(parents=True, exist_ok=True)
        try:
            stack.enter_context(file_lock(work / "lock", 0))
        except Timeout:
            raise RunError(f"Another rebuild is writing to {output}. Wait for it, or stop it.") from None
        finder = Finder(folders, release.rows(SOURCE_COLUMNS), output, Store(work), downloads)
        remove_partials([output])
        folder = stack.enter_context(owned_folder(layout.dataset))
        add_clip = stack.enter_context(table_writer(folder.claim(METADATA), pa.schema([*kept, *added], added.metadata)))
        add_missing = stack.enter_context(table_writer(layout.rejected, schema(MISSING_COLUMNS)))
        folder.write(PROVENANCE, json.dumps(release.provenance, indent=1))
        worker, pool = _Worker(release, finder, layout.dataset, work), stack.enter_context(ThreadPool(jobs))

        for row, outcome in progress(_outcomes(worker, pool, folder, 16 * jobs), release.clips, "clips"):
            if isinstance(outcome, str):
                folder.names -= set(_files(row))
                add_missing(row | {"stage": "rebuild", "reason": outcome})
                result.missing[row["source"], outcome] += 1
            else:
                add_clip(row | outcome)
                result.matched_by[outcome["matched_by"]] += 1
    return result


def _check_output(release: Release, layout: Layout, work: Path) -> None:
    """A rebuild removes the clips that its release doesn't list, and their sources may be gone from the web."""
    is_taken = layout.rejected.exists() or any(layout.dataset.glob("*")) or layout.run.exists()
    if (is_taken and not work.exists()) or release.root.resolve().is_relative_to(layout.dataset.resolve()):
        raise RunError(f"{layout.root} already holds other results. Choose another output folder.")
    # The first part of a clip's id stands for its source.
    held = {clip.name.partition("_")[0] for clip in layout.dataset.glob("videos/*/[!.]*.mp4")}
    if held and held.isdisjoint(row["clip_id"].partition("_")[0] for row in release.rows(["clip_id"])):
        raise RunError(f"{layout.root} holds the clips of another release. Choose another output folder.")


def _outcomes(
    worker: "_Worker", pool: ThreadPool, folder: OwnedFolder, at_once: int
) -> Iterator[tuple[Row, Row | str]]:
    """In the release's order, with only a few sources' rows in memory."""
    groups = itertools.groupby(worker.release.rows(), itemgetter("source", "source_sha256"))
    while batch := [list(rows) for _, rows in itertools.islice(groups, at_once)]:
        for name in (name for rows in batch for row in rows for name in _files(row)):
            folder.claim(name)
        yield from itertools.chain.from_iterable(pool.imap(worker.source, batch))


class _Worker:
    def __init__(self, release: Release, finder: Finder, dataset: Path, work: Path) -> None:
        self.release, self.finder, self.dataset, self.work = release, finder, dataset, work
        self._stray: Callable[[Path], Recutter] = functools.lru_cache(MOST_STRAYS)(self._open)

    def source(self, rows: list[Row]) -> list[tuple[Row, Row | str]]:
        """For each clip, the columns that changed or why it is missing."""
        outcomes = [self._finished(row) or self._from_release(row) for row in rows]
        reasons: dict[int, str] = {}
        candidates = self.finder.candidates(rows[0])
        while None in outcomes and (candidate := next(candidates, None)):
            waiting = [at for at, outcome in enumerate(outcomes) if outcome is None]
            for at, outcome in zip(waiting, self._cut(candidate, rows, waiting), strict=True):
                if not isinstance(outcome, str):
                    outcomes[at] = self._record(rows[at], outcome)
                elif not (candidate.is_stray and outcome == OTHER_PICTURES):
                    reasons.setdefault(at, outcome)
        results = [(row, outcome or reasons[at]) for at, (row, outcome) in enumerate(zip(rows, outcomes, strict=True))]
        for name in (name for row, outcome in results if isinstance(outcome, str) for name in _files(row)):
            (self.dataset / name).unlink(missing_ok=True)
        return results

    def _cut(self, candidate: Candidate, rows: list[Row], waiting: list[int]) -> Iterable[Row | str]:
        if candidate.path is None:
            return [str(candidate.fault)] * len(waiting)
        try:
            recutter = self._stray(candidate.path) if candidate.is_stray else self._open(candidate.path)
        except InputError as fault:
            return [OTHER_PICTURES if candidate.is_stray else str(fault)] * len(waiting)
        return recutter.cut(rows, waiting, self.release.root, self.dataset)

    def _open(self, path: Path) -> Recutter:
        return Recutter(path, self.finder.checksum(path), self.work, self.release.clip_settings)

    def _from_release(self, row: Row) -> Row | str | None:
        """None if the clip has to be cut from its source."""
        files = (
            (row["cameras"], row["cameras_sha256"], camera_faults),
            (row["file_name"], row["video_sha256"], video_faults),
        )
        for name, checksum, faults in files:
            if name and (self.release.fault_of(name, checksum) or any(faults(self.release.root / name, row))):
                return BAD_FILE
        if row["file_name"] is None:
            return None
        for name in _files(row):
            with atomic(self.dataset / name) as partial:
                shutil.copyfile(self.release.root / name, partial)
        return self._record(row, {"matched_by": "release"})

    def _record(self, row: Row, columns: Row) -> Row:
        with atomic(self._record_path(row)) as partial:
            partial.write_text(json.dumps({"stamp": self._stamp(row), "columns": columns}))
        return columns

    def _finished(self, row: Row) -> Row | None:
        path = self._record_path(row)
        if not (path.exists() and all((self.dataset / name).exists() for name in _files(row))):
            return None
        record = json.loads(path.read_bytes())
        return record["columns"] if record["stamp"] == self._stamp(row) else None

    def _record_path(self, row: Row) -> Path:
        return self.work / "clips" / row["clip_id"][:2] / f"{row['clip_id']}.json"

    def _stamp(self, row: Row) -> str:
        return digest(repr(row), self.release.clip_settings, [stamp(self.dataset / name) for name in _files(row)])


def _files(row: Row) -> list[str]:
    return [video_name(row["clip_id"]), *filter(None, [row["cameras"]])]
