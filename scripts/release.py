from motionscape.outputs.release.export import write_release
from motionscape.run.job import Job


def main(job: Job) -> None:
    write_release(job.layout, job.config.export.filter, job.config.export.release)
