from motionscape.job import Job
from motionscape.release.export import write_release


def main(job: Job) -> None:
    write_release(job.layout, job.config.export.filter, job.config.export.release)
