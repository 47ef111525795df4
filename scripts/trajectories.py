from motionscape.config.lens import KnownLens
from motionscape.errors import RunError
from motionscape.job import Job
from motionscape.trajectories.backend import TracksBackend
from motionscape.trajectories.stage import write_trajectories


def main(job: Job) -> None:
    settings = job.config.pose
    if settings.backend != "tracks":
        raise RunError(f"The pose back end {settings.backend} is not available.")
    lens = KnownLens(**job.params["lens"]) if job.params.get("lens") else settings.lens
    write_trajectories(job.files.trajectories, job.proxy, job.segments, TracksBackend(), lens, job.store)
