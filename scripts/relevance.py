from motionscape.models.clip import Clip
from motionscape.run.job import Job
from motionscape.stages.relevance import Prompts, score_relevance


def main(job: Job) -> None:
    weights, settings, prompts = job.weights("clip"), job.config.relevance, Prompts.load(job.layout.prompts)
    clip = Clip(job.config.clip_model.architecture, weights.path, job.compute)
    scores = score_relevance(job.proxy, clip, weights.revision, prompts, job.store, settings.fps, settings.skip_alike)
    scores.save(job.files.relevance)
