"""Which files hold a video's poses. The Snakefile asks, so none of them is opened here."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path, PurePosixPath
from urllib.parse import parse_qs, unquote, urlsplit

from motionscape.core.errors import RunError
from motionscape.sources.source import Source
from motionscape.sources.urls import public_page


class PoseFolder:
    def __init__(self, folder: Path, sources: Iterable[Source]) -> None:
        if not folder.is_dir():
            raise RunError(f"pose.folder: there is no folder {folder}.")
        self.folder = folder
        self.claims = Counter(claim for source in sources for claim in _names(source))

    def candidates(self, source: Source) -> list[Path]:
        """In order of preference. A name that fits several videos equally well is used for none."""
        stems = [
            self.folder / name
            for name, is_whole in _names(source)
            if self.claims[name, True] + (0 if is_whole else self.claims[name, False]) == 1
        ]
        return [stem.parent / form.format(stem.name) for stem in stems for form in ("{}.tum", "pose/{}.npz", "{}.txt")]

    def describe(self, source: Source) -> dict[str, object]:
        """A job's parameter, which changes whenever the video's poses may have."""
        candidates = self.candidates(source)
        path = next((path for path in candidates if path.is_file()), None)
        if path is None:
            if source.url and not public_page(source.url):  # the end of its path must stay out of the logs
                candidates = [each for each in candidates if each.stem == source.id]
            return {"path": None, "looked_for": list(map(str, candidates))}
        files = [path, *(vipe_lens_files(path) if path.suffix == ".npz" else ())]
        # The time of the last change can't be set back, as the modification time is by copies and archives.
        stamps = [(status.st_size, status.st_ctime_ns) for status in (file.stat() for file in files if file.exists())]
        return {"path": str(path), "stamps": stamps}


def vipe_lens_files(poses: Path) -> tuple[Path, Path]:
    """The intrinsics, and the list of camera types."""
    folder = poses.parents[1] / "intrinsics"
    return folder / poses.name, folder / f"{poses.stem}_camera.txt"


def _names(source: Source) -> list[tuple[str, bool]]:
    """With whether each is the video's whole path, or leaves out its folders."""
    path = PurePosixPath(source.name)
    if source.url:
        url = urlsplit(source.url)
        path = PurePosixPath(PurePosixPath(unquote(parse_qs(url.query).get("v", [url.path])[0])).name)
    is_below = not path.is_absolute() and ".." not in path.parts
    nested = [str(path), str(path.parent / path.stem)] if is_below and path.name else []
    return [(name, name in nested) for name in dict.fromkeys([*nested, path.name, path.stem, source.id]) if name]
