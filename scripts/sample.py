from motionscape.job import Job
from motionscape.progress import console
from motionscape.render.sample import write_sample


def main(job: Job) -> None:
    console.info("no videos were given, so a few sample flights are being rendered")
    write_sample(job.layout.sample)
