from motionscape.compute import choose_compute
from motionscape.embedding import Clip
from motionscape.job import Job
from motionscape.relevance import embed_prompts


def main(job: Job) -> None:
    clip = Clip(job.config.clip_model.architecture, job.weights("clip").path, choose_compute("cpu", "float32"))
    embed_prompts(clip, job.config.relevance.wanted, job.config.relevance.unwanted).save(job.layout.prompts)
