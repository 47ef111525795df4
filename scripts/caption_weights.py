from motionscape.run.job import Job
from motionscape.stages.captions.weights import fetch_caption_weights


def main(job: Job) -> None:
    fetch_caption_weights(job.config.caption).save(job.layout.weights("caption"))
