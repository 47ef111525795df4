from motionscape.captions.weights import fetch_caption_weights
from motionscape.job import Job


def main(job: Job) -> None:
    fetch_caption_weights(job.config.caption).save(job.layout.weights("caption"))
