from motionscape.core.files import read_json
from motionscape.core.hashing import digest
from motionscape.outputs.experiments.files import ExperimentFiles
from motionscape.outputs.experiments.flow_statistics import write_flow_statistics
from motionscape.outputs.experiments.other_datasets import DatasetFlow
from motionscape.run.job import Job


def main(job: Job) -> None:
    files, settings = ExperimentFiles(job.layout), job.config.experiments.flow_statistics
    others = [read_json(files.other_dataset(digest(name)), DatasetFlow) for name in settings.datasets]
    write_flow_statistics(
        files.flow_statistics, job.layout.metadata, others, settings.sample, job.config.experiments.seed
    )
