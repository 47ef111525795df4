"""Costly results, kept outside Snakemake's outputs so that a rerun computes only what changed.

An entry is a folder that holds the result and a manifest of its checksums. It appears whole, by one renaming.
"""

import errno
import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from motionscape.core.files import copy, link, remove, scratch_beside, sha256, sync
from motionscape.core.hashing import digest
from motionscape.core.locks import file_lock
from motionscape.core.progress import console

# Entries of this kind may have been paid for. They are plain files, found by `path`, and their keys hold no version.
CAPTIONS = "captions"
DESCRIPTIONS = "descriptions"  # the local caption model's
PROXIES = "proxies"
MANIFEST = "manifest.json"


@dataclass
class Store:
    root: Path
    journal: Path | None = None  # lists each entry as it is used, so that `tidy` spares even a killed job's work
    versions: dict[str, str] = field(default_factory=dict)  # of this process's packages, recorded with what it makes
    hard_links: bool = False
    used: dict[Path, dict[str, Any]] = field(default_factory=dict)  # each result that was checked, and its manifest

    def path(self, kind: str, content_hash: str, key: object, suffix: str) -> Path:
        """Where an entry lies, or would. `key` is all that decides it but the source: frames, settings and version."""
        return self.root / kind / content_hash[:2] / content_hash[2:20] / f"{digest(key)}{suffix}"

    def fetch(self, kind: str, content_hash: str, key: object, suffix: str, write: Callable[[Path], object]) -> Path:
        """The result's file or folder, which `write` makes first if it is missing or damaged."""
        if found := self.find(kind, content_hash, key, suffix):
            return found
        result = self._result(kind, content_hash, key, suffix)
        with scratch_beside(result.parent) as entry:
            entry.mkdir()
            write(entry / result.name)
            manifest = {"sha256": _checksums(entry), "versions": self.versions}
            (entry / MANIFEST).write_text(json.dumps(manifest))
            sync(entry)
            try:
                entry.rename(result.parent)
            except OSError as error:
                if error.errno not in (errno.ENOTEMPTY, errno.EEXIST):
                    raise
                # Another job was first, and may be reading its result already.
                return self.fetch(kind, content_hash, key, suffix, write)
        self.used[result] = manifest
        return result

    def find(self, kind: str, content_hash: str, key: object, suffix: str) -> Path | None:
        """The result if it is there and whole. A damaged one is removed."""
        result = self._result(kind, content_hash, key, suffix)
        if result in self.used:
            return result
        entry = result.parent
        if self.journal:
            with self.journal.open("a") as journal:
                print(entry.relative_to(self.root).as_posix(), file=journal)
        if not entry.exists():
            return None
        if not (manifest := _manifest_if_whole(entry)):
            # Checked again, since another job may have made it anew meanwhile.
            with file_lock(self.root / ".repair.lock"):
                if not (manifest := _manifest_if_whole(entry)):
                    console.warning(f"{entry} is damaged, and is being made again")
                    remove(entry)
                    return None
        self.used[result] = manifest
        return result

    def checksum(self, result: Path) -> str:
        """The SHA-256 that a fetched file had when it was made."""
        return self.used[result]["sha256"][result.name]

    def publish(self, result: Path, to: Path) -> None:
        """Puts a result where users may edit it."""
        (link if self.hard_links else copy)(result, to)

    def versions_used(self) -> dict[str, list[str]]:
        """For each package, the versions that made the results fetched so far."""
        pairs = sorted({pair for manifest in self.used.values() for pair in manifest["versions"].items()})
        return {name: [version for other, version in pairs if other == name] for name, _ in pairs}

    def _result(self, kind: str, content_hash: str, key: object, suffix: str) -> Path:
        return self.path(kind, content_hash, (key, suffix), "") / f"result{suffix}"


def _checksums(entry: Path) -> dict[str, str]:
    files = (path for path in sorted(entry.rglob("*")) if path.is_file() and path != entry / MANIFEST)
    return {path.relative_to(entry).as_posix(): sha256(path) for path in files}


def _manifest_if_whole(entry: Path) -> dict[str, Any] | None:
    """A failure to read is the machine's fault and not the entry's, so it is raised."""
    with suppress(FileNotFoundError, ValueError, KeyError, TypeError):
        manifest = json.loads((entry / MANIFEST).read_bytes())
        return manifest if manifest["sha256"] == _checksums(entry) else None
    return None
