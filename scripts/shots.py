from motionscape.run.job import Job
from motionscape.stages.shots import score_shots


def main(job: Job) -> None:
    score_shots(job.proxy, job.compute, job.store).save(job.files.shots)
