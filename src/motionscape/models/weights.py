"""Model weights: fetched once by a rule on the submitting host, so that jobs only ever open local files."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from motionscape.core.errors import RunError
from motionscape.core.files import read_json, sha256, write_json
from motionscape.core.hashing import digest


@dataclass(frozen=True)
class Weights:
    name: str
    path: Path  # a file or a folder
    revision: str  # the hub's commit, or a hash of local files; part of store keys

    def save(self, path: Path) -> None:
        write_json(path, Weights, self)

    @staticmethod
    def load(path: Path) -> "Weights":
        weights = read_json(path, Weights)
        if not weights.path.exists():
            raise RunError(
                f"The weights of {weights.name} are gone from {weights.path}. Delete {path.absolute()} and run again."
            )
        return weights


def local_weights(path: Path) -> Weights:
    files = [path] if path.is_file() else sorted(file for file in path.rglob("*") if file.is_file())
    if not files:
        raise RunError(f"There are no weights at {path}.")
    return Weights(path.name, path, digest([sha256(file) for file in files]))


def fetch_weights(name: str, patterns: Sequence[str], revision: str | None = None) -> Weights:
    """A local path as it is, or the matching files of a Hugging Face model, in the cache that all runs share."""
    if Path(name).is_absolute():
        return local_weights(Path(name))
    from huggingface_hub import snapshot_download

    try:
        folder = Path(snapshot_download(name, revision=revision, allow_patterns=list(patterns)))
    except Exception as error:
        raise RunError(f"Could not fetch {name} from Hugging Face; a local folder works too. {error}") from error
    return Weights(name, folder, folder.name)
