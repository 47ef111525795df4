from motionscape.run.job import Job
from motionscape.stages.flow.stage import chosen_estimator, measure_segments


def main(job: Job) -> None:
    measure_segments(job.proxy, job.segments, chosen_estimator(job), job.store, job.processes).save(job.files.flow)
