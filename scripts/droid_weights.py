from motionscape.job import Job
from motionscape.trajectories.droid.checkpoint import fetch_checkpoint


def main(job: Job) -> None:
    fetch_checkpoint(job.config.pose.weights).save(job.layout.weights("droid"))
