"""Costly results, kept outside Snakemake's outputs so that a rerun computes only what changed."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from motionscape.core.files import atomic
from motionscape.core.hashing import digest

# Entries of this kind may have been paid for. Their keys hold no code hash, and nothing deletes them.
CAPTIONS = "captions"
PROXIES = "proxies"


@dataclass
class Store:
    root: Path
    used: set[Path] = field(default_factory=set)  # what this job needed; `tidy` spares these

    def path(self, kind: str, content_hash: str, key: object, suffix: str) -> Path:
        """Where an entry lies, or would. `key` is all that decides it but the source: frames, settings and code."""
        path = self.root / kind / content_hash[:2] / content_hash[2:20] / f"{digest(key)}{suffix}"
        self.used.add(path)
        return path

    def fetch(self, kind: str, content_hash: str, key: object, suffix: str, write: Callable[[Path], object]) -> Path:
        """The entry's file, which `write` makes first if it is missing."""
        path = self.path(kind, content_hash, key, suffix)
        if not path.exists():
            with atomic(path) as partial:
                write(partial)
        return path
