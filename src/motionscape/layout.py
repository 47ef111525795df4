"""Every path under the output folder. Rules and jobs run inside that folder, so theirs are relative."""

from pathlib import Path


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
        self.clips = folder / "clips"
        self.notes = folder / "notes"  # per job: device, precision, versions, usage and store entries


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
        self.videos = self.work / "videos"
        self.downloads = self.work / "downloads"
        self.store = self.work / "store"
        self.locks = self.work / "locks"

    def video(self, video_id: str) -> VideoFiles:
        return VideoFiles(self.videos / video_id)

    def weights(self, role: str) -> Path:
        """Says where the weights that play this role were fetched to."""
        return self.work / "weights" / f"{role}.json"
