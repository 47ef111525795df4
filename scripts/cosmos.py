from motionscape.models.compute import choose_compute
from motionscape.outputs.experiments.continuation.cases import load_cases
from motionscape.outputs.experiments.continuation.cosmos import Cosmos
from motionscape.outputs.experiments.files import ExperimentFiles
from motionscape.run.job import Job


def main(job: Job) -> None:
    files, settings, share = (
        ExperimentFiles(job.layout),
        job.config.experiments.continuation,
        int(job.wildcards["share"]),
    )
    device = choose_compute(job.config.device).device
    cosmos = Cosmos(settings.cosmos, job.weights("cosmos"), device, job.config.experiments.seed)
    job.notes |= cosmos.compute.description
    cases = load_cases(files.cases)[share :: settings.cosmos.jobs]
    cosmos.write_outputs(files.cosmos(share), cases, settings.conditions, job.store)
