from motionscape.run.job import Job
from motionscape.stages.flow.learned import fetch_checkpoint


def main(job: Job) -> None:
    fetch_checkpoint(job.config.flow).save(job.layout.weights("flow"))
