from pathlib import Path

from motionscape.core.files import atomic, write_json
from motionscape.core.layout import STORE_JOURNAL
from motionscape.records.tally import Tally
from motionscape.run.job import Job
from motionscape.run.job_records import JobRecords
from motionscape.stages.dataset.provenance import write_provenance
from motionscape.stages.dataset.stage import assemble


def main(job: Job) -> None:
    layout, run = job.layout, job.run
    tally = assemble(layout, run.sources, job.config, run.edits, job.params["column_stages"], run.config["prune"])
    records = sorted(JobRecords(layout, list(run.by_id)).upstream(job.inputs))
    write_provenance(layout.provenance, job.settings, ((Path(each.path).stem, each.details()) for each in records))
    with atomic(layout.published_entries) as partial, partial.open("wb") as entries:
        entries.writelines(Path(each.path).with_suffix(STORE_JOURNAL).read_bytes() for each in records)
    write_json(layout.tally, Tally, tally)
    job.published += [layout.dataset, layout.rejected, layout.provenance]
