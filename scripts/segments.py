from motionscape.records.scores import RelevanceScores, ShotScores
from motionscape.run.job import Job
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
        job.params["excerpts"],
    )
    with_layouts(segmentation, job.proxy, job.store).save(job.files.segments)
