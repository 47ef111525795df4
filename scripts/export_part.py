from motionscape.api import open_dataset
from motionscape.outputs.exports.stage import encode_ahead
from motionscape.outputs.exports.withdraw import forget_parts_from
from motionscape.run.job import Job


def main(job: Job) -> None:
    forget_parts_from(job.layout, job.params["parts"])
    names = sorted(source.name for source in job.run.sources)
    mine = names[int(job.wildcards["part"]) :: job.params["parts"]]
    settings = job.config.export
    encode_ahead(open_dataset(job.layout.root, settings.filter), mine, settings, job.store, job.threads)
