"""Every path under the output folder. Rules and jobs run inside that folder, so theirs are relative."""

import re
from pathlib import Path

ANY_VIDEO = "{video}"
VIDEO_IN_PATH = re.compile(r"(?<=^work/videos/)[^/]+")
STORE_JOURNAL = ".store"  # the ending of a job's list of store entries, beside its record


class VideoFiles:
    """What each stage writes for one video."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.download = folder / "download.json"
        self.info = folder / "video.json"
        self.frames = folder / "frames.npz"
        self.proxy = folder / "proxy.mp4"
        self.relevance = folder / "relevance.npz"
        self.shots = folder / "shots.npz"
        self.segments = folder / "segments.json"
        self.captions = folder / "captions.json"
        self.trajectories = folder / "trajectories"
        self.flow = folder / "flow.npz"
        self.spans = folder / "spans"
        self.ledger = self.spans / "ledger.json"
        self.clips = folder / "clips"
        self.jobs = folder / "jobs"  # a record of each finished job

    def columns(self, stage: str) -> Path:
        """Where a user's own rule writes the columns that it adds to the dataset."""
        return self.folder / "columns" / f"{stage}.parquet"


def video_of(path: str) -> str | None:
    """The video whose folder of work holds this path."""
    return found[0] if (found := VIDEO_IN_PATH.search(path)) else None


def column_stage_of(path: str) -> str | None:
    """The name of a user's rule, if this path is where it writes its columns."""
    stage, video = Path(path).stem, video_of(path)
    return stage if video and Path(path) == Layout().video(video).columns(stage) else None


def for_any_video(path: str) -> str:
    return VIDEO_IN_PATH.sub(ANY_VIDEO, str(path))


def span_file(folder: Path, start_frame: int, suffix: str) -> Path:
    """A clip's file in a video's `spans` or `clips` folder."""
    return folder / f"{start_frame:08d}{suffix}"


class Layout:
    def __init__(self, root: Path = Path()) -> None:
        self.root = root
        self.dataset = root / "dataset"
        self.metadata = self.dataset / "metadata.parquet"
        self.provenance = self.dataset / ".provenance.json"  # hidden, or Hugging Face would load it as data
        self.rejected = root / "rejected.parquet"
        self.edits = root / "edits.csv"
        self.report = root / "report"
        self.exports = root / "exports"
        self.experiments = root / "experiments"
        self.logs = root / "logs"
        self.work = root / "work"
        self.run = self.work / "run.json"  # the latest run's settings, videos and edits
        self.schedule = self.work / "schedule.json"
        self.published = self.work / "published.json"
        self.published_entries = self.work / f"published{STORE_JOURNAL}"
        self.videos = self.work / "videos"
        self.store = self.work / "store"
        self.locks = self.work / "locks"
        self.run_lock = self.locks / "run.lock"
        self.jobs = self.work / "jobs"  # as a video's, for the jobs that belong to none
        self.unfinished = self.work / "unfinished"  # a file per job that began and has not ended well
        self.tally = self.work / "tally.json"
        self.sample = self.work / "sample.mp4"
        self.prompts = self.work / "prompts.npz"

    def video(self, video_id: str) -> VideoFiles:
        return VideoFiles(self.videos / video_id)

    def done(self, name: str) -> Path:
        """Stands for a rule's published files. Snakemake deletes a job's outputs first, and readers may need these."""
        return self.work / "done" / name

    def weights(self, role: str) -> Path:
        """Says where the weights that play this role were fetched to."""
        return self.work / "weights" / f"{role}.json"
