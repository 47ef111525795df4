from motionscape.core.progress import console
from motionscape.render.sample import write_sample
from motionscape.run.job import Job


def main(job: Job) -> None:
    console.info("no videos were given, so a few sample flights are being rendered")
    write_sample(job.layout.sample)
