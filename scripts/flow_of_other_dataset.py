from motionscape.experiments.files import ExperimentFiles
from motionscape.experiments.other_datasets import DatasetFlow, Surveyor
from motionscape.files import write_json
from motionscape.flow.stage import chosen_estimator
from motionscape.job import Job


def main(job: Job) -> None:
    name, settings = job.params["name"], job.config.experiments.flow_statistics
    surveyor = Surveyor(chosen_estimator(job), job.config.ingest.proxy_pixels, job.store)
    flow = surveyor.survey(name, settings.datasets[name], settings.sample, job.config.experiments.seed)
    write_json(ExperimentFiles(job.layout).other_dataset(job.wildcards["dataset"]), DatasetFlow, flow)
