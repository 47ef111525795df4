from motionscape.core.files import write_json
from motionscape.records.tally import Tally
from motionscape.run.job import Job
from motionscape.run.record import Run
from motionscape.stages.dataset.provenance import write_provenance
from motionscape.stages.dataset.stage import assemble


def main(job: Job) -> None:
    layout, sources = job.layout, Run.load(job.layout).sources
    write_json(layout.tally, Tally, assemble(layout, sources, job.config))
    notes = (layout.video(source.id).notes / f"{stage}.json" for source in sources for stage in job.params["stages"])
    write_provenance(layout.provenance, job.params["settings"], filter(lambda path: path.exists(), notes))
