from motionscape.poses.backends.droid.checkpoint import fetch_checkpoint
from motionscape.run.job import Job


def main(job: Job) -> None:
    fetch_checkpoint(job.config.pose.weights).save(job.layout.weights("droid"))
