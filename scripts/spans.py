from motionscape.run.job import Job
from motionscape.stages.spans.stage import join_stages


def main(job: Job) -> None:
    join_stages(job.files, job.config, job.store, job.processes)
