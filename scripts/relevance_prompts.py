from motionscape.models.clip import Clip
from motionscape.models.compute import choose_compute
from motionscape.run.job import Job
from motionscape.stages.relevance import embed_prompts


def main(job: Job) -> None:
    clip = Clip(job.config.clip_model.architecture, job.weights("clip").path, choose_compute("cpu", "float32"))
    embed_prompts(clip, job.config.relevance.wanted, job.config.relevance.unwanted).save(job.layout.prompts)
