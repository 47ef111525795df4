from motionscape.core.files import write_json
from motionscape.outputs.experiments.files import ExperimentFiles
from motionscape.outputs.experiments.other_datasets import DatasetFlow, Surveyor
from motionscape.run.job import Job
from motionscape.stages.flow.stage import chosen_estimator


def main(job: Job) -> None:
    name, settings = job.params["name"], job.config.experiments.flow_statistics
    surveyor = Surveyor(chosen_estimator(job), job.config.ingest.proxy_pixels, job.store)
    flow = surveyor.survey(name, settings.datasets[name], settings.sample, job.config.experiments.seed)
    write_json(ExperimentFiles(job.layout).other_dataset(job.wildcards["dataset"]), DatasetFlow, flow)
