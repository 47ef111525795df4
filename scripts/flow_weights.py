from motionscape.flow.learned import fetch_checkpoint
from motionscape.job import Job


def main(job: Job) -> None:
    fetch_checkpoint(job.config.flow).save(job.layout.weights("flow"))
