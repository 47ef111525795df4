from motionscape.outputs.experiments.continuation.cases import write_cases
from motionscape.outputs.experiments.files import ExperimentFiles
from motionscape.run.job import Job


def main(job: Job) -> None:
    settings = job.config.experiments
    write_cases(ExperimentFiles(job.layout).cases, job.layout, settings.continuation, settings.seed, job.store)
