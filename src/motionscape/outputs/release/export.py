"""The `release` export. Everything in it is let in by name, so that nothing private leaves by default."""

import json
import re
from fnmatch import fnmatchcase
from pathlib import PurePosixPath
from typing import Any

import pyarrow as pa

from motionscape.api import open_dataset
from motionscape.config.release import ReleaseSettings
from motionscape.core.errors import RunError
from motionscape.core.files import sha256
from motionscape.core.layout import Layout
from motionscape.core.owned_folder import owned_folder
from motionscape.core.progress import console, progress
from motionscape.core.tables import table_writer
from motionscape.outputs.release.card import Contents, card
from motionscape.outputs.release.croissant import croissant
from motionscape.outputs.release.package import CARD, CHECKSUMS, CROISSANT, METADATA, PROVENANCE, Package, Row
from motionscape.records.columns import Column
from motionscape.records.custom_columns import meanings
from motionscape.records.schema import CLIP_COLUMNS, published_name, schema
from motionscape.run.record import Run
from motionscape.sources.csv_rows import column_name
from motionscape.sources.source import NO, YES
from motionscape.sources.urls import cleared_url, is_url, lasting_url

# Settings of text that say how a dataset was made. Any other text may be a path, a host or a private instruction.
NAMED_SETTINGS = {"architecture", "backend", "camera_model", "checkpoint", "model", "precision", "preset", "weights"}
LOCAL_PATH = re.compile(r"(?<![\w.])(?:~|\.\.?)?/\S")
MEANINGS = {
    "file_name": "The video, relative to the release. Null where it has to be rebuilt from its source.",
    "source": "The source's public URL, its host and a hash, or its file's name.",
}


def write_release(layout: Layout, expression: str | None, settings: ReleaseSettings) -> None:
    dataset = Package(layout.dataset)
    chosen = set(open_dataset(layout.dataset, expression).table["clip_id"].to_pylist())
    columns = [Column(each.name, each.type, MEANINGS.get(each.name, each.meaning)) for each in CLIP_COLUMNS]
    columns += _sheet_columns(dataset.schema, settings)
    contents, sums = Contents(), {}
    urls = {source.name: source.url for source in Run.load(layout).sources} if layout.run.exists() else {}
    with owned_folder(layout.exports / "release") as folder:
        with table_writer(folder.claim(METADATA), schema(columns)) as add:
            for row in progress((row for row in dataset.rows() if row["clip_id"] in chosen), len(chosen), "clips"):
                row = _public(row, _is_theirs(row, settings, urls.get(row["source"])))
                for name, checksum in (
                    (row["cameras"], row["cameras_sha256"]),
                    (row["file_name"], row["video_sha256"]),
                ):
                    if name:
                        folder.copy(name, dataset.root / name)
                        sums[name] = checksum
                contents.count(row)
                add(row)
        if contents.without_url:
            console.warning(
                f"Clips in the release with neither video nor a link: {contents.without_url:,}. "
                "Give their sources a public address in a sheet's `url` column."
            )
        sums[METADATA] = sha256(folder.root / METADATA)
        provenance = json.loads(layout.provenance.read_bytes()) if layout.provenance.exists() else {}
        for name, text in (
            (PROVENANCE, json.dumps(_public_provenance(provenance), indent=1)),
            (
                CROISSANT,
                json.dumps(croissant(settings, contents, columns, sums[METADATA]), indent=1, ensure_ascii=False),
            ),
        ):
            folder.write(name, text)
            sums[name] = sha256(folder.root / name)
        # The card is left out, since publishers edit it.
        folder.write(CHECKSUMS, "".join(f"{checksum}  {name}\n" for name, checksum in sorted(sums.items())))
        folder.write(CARD, card(settings, contents, columns))


def _sheet_columns(published: pa.Schema, settings: ReleaseSettings) -> list[Column]:
    ours = {column.name for column in CLIP_COLUMNS}
    custom = meanings(published)
    theirs = [name for name in published.names if name not in ours]
    headers = map(column_name, settings.columns)
    names = [name for name in dict.fromkeys(map(published_name, headers)) if name not in ours]
    if unknown := [name for name in names if name not in theirs]:
        raise RunError(f"export.release.columns: no sheet has {unknown[0]}. They have: {', '.join(theirs) or 'none'}.")
    return [Column(name, published.field(name).type, custom.get(name, "From the publisher's sheet.")) for name in names]


def _public(row: Row, is_published: bool) -> Row:
    source, url = row["source"], row["url"]
    if is_published and row["file_name"] is None:
        raise RunError(f"{source} is marked to be published, but `clips.videos: false` leaves its video out.")
    return row | {
        "file_name": row["file_name"] if is_published else None,
        "source": source if is_url(source) else PurePosixPath(source).name,
        "url": cleared_url(url) if url and is_url(url) else None,
    }


def _is_theirs(row: Row, settings: ReleaseSettings, url: str | None = None) -> bool:
    """`url` is the one that the user listed, of which the source's name may show only the host."""
    if cell := (row.get("publish") or "").strip().lower():
        if cell not in (*YES, *NO):
            raise RunError(f"The sheet's publish column says {row['publish']!r} for {row['source']}. Write yes or no.")
        return cell in YES
    names = [lasting_url(name) if is_url(name) else name for name in settings.publish]
    # Only `*` is special: a name such as "flight [2].mp4" must not let "flight 2.mp4" out.
    patterns = [re.sub(r"([\[?])", r"[\1]", name) for name in names]
    known_as = [row["source"], *([lasting_url(url)] if url else [])]
    return any(fnmatchcase(name, pattern) for name in known_as for pattern in patterns)


def _public_provenance(provenance: dict[str, Any]) -> dict[str, Any]:
    stages = {
        stage: {key: values for key, values in facts.items() if not LOCAL_PATH.search(" ".join([key, *values]))}
        for stage, facts in provenance.get("stages", {}).items()
    }
    versions = {key: provenance.get(key) for key in ("format_version", "motionscape")}
    return versions | {"settings": _public_settings(provenance.get("settings", {})), "stages": stages}


def _public_settings(settings: dict[str, Any]) -> dict[str, Any]:
    public: dict[str, Any] = {}
    for key, value in settings.items():
        if isinstance(value, dict):
            public[key] = _public_settings(value)
        elif isinstance(value, int | float) or (key in NAMED_SETTINGS and not LOCAL_PATH.search(str(value))):
            public[key] = value
    return public
