from motionscape.core.files import read_json
from motionscape.models.compute import choose_compute
from motionscape.outputs.experiments.continuation.cases import load_cases
from motionscape.outputs.experiments.continuation.generators import chosen_generators
from motionscape.outputs.experiments.continuation.networks import Networks, NetworkWeights
from motionscape.outputs.experiments.continuation.results import write_results
from motionscape.outputs.experiments.continuation.scoring import Scorer
from motionscape.outputs.experiments.files import ExperimentFiles
from motionscape.run.job import Job


def main(job: Job) -> None:
    files, settings = ExperimentFiles(job.layout), job.config.experiments.continuation
    cases = load_cases(files.cases)
    generators = chosen_generators(settings, cases, [files.cosmos(share) for share in range(settings.cosmos.jobs)])
    compute = choose_compute(job.config.device, "float32")
    job.notes |= compute.description
    networks = Networks(read_json(files.networks, NetworkWeights), compute.device)
    scorer = Scorer(settings.overlap_frames, settings.score_width, networks, job.store)
    write_results(files.continuation, cases, generators, scorer, settings.videos_shown)
