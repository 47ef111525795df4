from pathlib import Path

from motionscape.config.lens import KnownLens
from motionscape.poses.backends.interface import Backend, TracksBackend
from motionscape.run.job import Job
from motionscape.stages.trajectories import write_trajectories


def main(job: Job) -> None:
    lens = KnownLens(**job.params["lens"]) if job.params.get("lens") else job.config.pose.lens
    write_trajectories(
        job.files.trajectories, job.proxy, job.segments, chosen_backend(job), lens, job.store, job.processes
    )


def chosen_backend(job: Job) -> Backend:
    settings = job.config.pose
    if settings.backend == "droid":
        from motionscape.poses.backends.droid.backend import DroidBackend  # imports torch

        weights = job.weights("droid")
        return DroidBackend(weights, job.compute, settings.droid_pixels, settings.save_depth, job.layout.work)
    if settings.backend == "import":
        from motionscape.poses.backends.imported.backend import ImportBackend

        poses = job.params["poses"]
        return ImportBackend(job.proxy, poses["path"] and Path(poses["path"]), poses.get("looked_for", []))
    return TracksBackend()
