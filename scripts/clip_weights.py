from motionscape.models.clip_weights import fetch_clip_weights
from motionscape.run.job import Job


def main(job: Job) -> None:
    fetch_clip_weights(job.config.clip_model).save(job.layout.weights("clip"))
