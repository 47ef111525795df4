"""WebDataset: tar shards in which each window is an `.mp4`, a `.txt`, a `.json` and an `.npz`."""

import io
import itertools
import json
import tarfile
from collections.abc import Iterator
from typing import IO

from motionscape.config.export import ExportSettings
from motionscape.core.files import atomic
from motionscape.core.owned_folder import OwnedFolder
from motionscape.outputs.exports.format import Format, Sample

# Hugging Face takes the types from the first five samples, so no value may be null or an empty list in only some.
OPTIONAL_TEXT = ("duplicate_group", "url", "title", "uploader", "license")
LEFT_OUT = ("motion_labels", "camera_pitch")


def write(folder: OwnedFolder, split: str, samples: Iterator[Sample], settings: ExportSettings) -> None:
    for number, first in enumerate(samples):
        with atomic(folder.claim(f"{split}/{number:06d}.tar")) as partial, tarfile.open(partial, "w") as shard:
            for sample in itertools.chain([first], samples):
                _add(shard, sample)
                if shard.offset >= settings.shard_megabytes * 1e6:
                    break


def _add(shard: tarfile.TarFile, sample: Sample) -> None:
    window = sample.window
    columns = {name: value for name, value in window.columns.items() if name not in LEFT_OUT}
    columns |= {name: value or "" for name, value in columns.items() if name in OPTIONAL_TEXT or "caption" in name}
    columns["motion_tags"] = " ".join(columns.get("motion_tags") or ())
    fields = {"json": json.dumps(columns, ensure_ascii=False).encode(), "txt": window.caption.encode()}
    if window.cameras:
        fields["npz"] = sample.camera_file()

    def add(field: str, size: int, content: IO[bytes]) -> None:
        entry = tarfile.TarInfo(f"{window.id}.{field}")  # with no date or owner, so that a rerun gives the same bytes
        entry.size = size
        shard.addfile(entry, content)

    for field, data in fields.items():
        add(field, len(data), io.BytesIO(data))
    with sample.video.open("rb") as video:
        add("mp4", sample.video.stat().st_size, video)


FORMAT = Format(write)
