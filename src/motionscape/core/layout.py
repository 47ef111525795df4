"""Every path under the output folder. Rules and jobs run inside that folder, so theirs are relative."""

from pathlib import Path


class VideoFiles:
    """What each stage writes for one video."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.download = folder / "download.json"
        self.download_round = folder / "download_round.txt"  # rewritten to ask again for an unavailable video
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
        self.notes = folder / "notes"  # per job: device, precision, versions, usage and store entries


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
        self.report = root / "report"
        self.exports = root / "exports"
        self.experiments = root / "experiments"
        self.logs = root / "logs"
        self.work = root / "work"
        self.run = self.work / "run.json"  # the current run's identity, configuration and videos
        self.jobs = self.work / "jobs.json"  # all that every job reads: the run's id, and each rule's settings
        self.videos = self.work / "videos"
        self.store = self.work / "store"
        self.locks = self.work / "locks"
        self.notes = self.work / "notes"  # as a video's, for the jobs that belong to none
        self.unfinished = self.work / "unfinished"  # a file per job that began and has not ended well
        self.tally = self.work / "tally.json"
        self.sample = self.work / "sample.mp4"
        self.prompts = self.work / "prompts.npz"

    def video(self, video_id: str) -> VideoFiles:
        return VideoFiles(self.videos / video_id)

    def weights(self, role: str) -> Path:
        """Says where the weights that play this role were fetched to."""
        return self.work / "weights" / f"{role}.json"
