from motionscape.core.files import write_json
from motionscape.outputs.experiments.continuation.networks import NetworkWeights, fetch_networks
from motionscape.outputs.experiments.files import ExperimentFiles
from motionscape.run.job import Job


def main(job: Job) -> None:
    settings = job.config.experiments.continuation
    write_json(
        ExperimentFiles(job.layout).networks, NetworkWeights, fetch_networks(settings.lpips, settings.fvd_weights)
    )
