from motionscape.records.scores import RelevanceScores, ShotScores
from motionscape.run.job import Job
from motionscape.sources.edits import Edit
from motionscape.sources.time_ranges import TimeRange
from motionscape.stages.segments.layout.examine import with_layouts
from motionscape.stages.segments.stage import find_segments


def main(job: Job) -> None:
    config = job.config
    segmentation = find_segments(
        job.proxy,
        ShotScores.load(job.files.shots),
        config.shots.threshold,
        RelevanceScores.load(job.files.relevance) if config.relevance.enabled else None,
        config.relevance,
        config.segments.min_seconds,
        [TimeRange(**each) for each in job.params["excerpts"]],
        edits_of(job) if job.params["edits"] else [],
    )
    with_layouts(segmentation, job.proxy, job.store).save(job.files.segments)


def edits_of(job: Job) -> list[Edit]:
    return job.run.edit_index.of(job.run.by_id[job.wildcards["video"]].name, job.proxy.info.content_hash)
