from motionscape.outputs.experiments.continuation.cosmos import fetch_cosmos
from motionscape.run.job import Job


def main(job: Job) -> None:
    fetch_cosmos(job.config.experiments.continuation.cosmos).save(job.layout.weights("cosmos"))
