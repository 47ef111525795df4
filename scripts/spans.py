from motionscape.job import Job
from motionscape.spans.stage import join_stages


def main(job: Job) -> None:
    join_stages(job.files, job.config, job.store, job.processes)
