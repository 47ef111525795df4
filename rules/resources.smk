# What jobs ask for: threads, memory, time and GPUs.

import json
import math

import psutil

ON_ONE_MACHINE = workflow.is_main_process and workflow.nodes is None

# Snakemake counts only cores unless told, and a laptop has more of those than it has memory for models.
if ON_ONE_MACHINE and "mem_mb" not in workflow.global_resources.keys():
    workflow.register_resource("mem_mb", int(0.9 * psutil.virtual_memory().total / 1e6))


def video_size(wildcards):
    """Thousands of frames, and megapixels in each. Until the video is ingested, a guess from its file's size."""
    if "video" not in wildcards.keys():
        return len(SOURCES) / 1000, 1
    try:
        with open(str(VIDEO.info).format(video=wildcards.video), "rb") as file:
            info = json.load(file)
        return info["frame_count"] / 1000, math.prod(info["size"]) / 1e6
    except FileNotFoundError:
        source = SOURCES[wildcards.video]
        return (source.size or downloaded_bytes(wildcards.video)) / 4e7, 8


def downloaded_bytes(video):
    record = LAYOUT.video(video).download
    return json.loads(record.read_bytes())["size"] if record.exists() else 0


def threads_for(most, kiloframes_each=2.0):
    """One for a short video, where more would idle through the start-up, rising to `most`."""
    most = min(most, SETTINGS.cluster.max_threads)
    return lambda wildcards: min(most, 1 + int(video_size(wildcards)[0] / kiloframes_each))


def threads_of_pair(most):
    """For relevance and shots. On a few cores they run side by side, so that neither starts up with the rest idle."""
    if ON_ONE_MACHINE and SETTINGS.relevance.enabled:
        most = min(most, max(1, (workflow.resource_settings.cores or 1) // 2))
    return threads_for(most)


def threads_by_pixels(most):
    """One more for each few seconds that decoding the source takes."""
    most = min(most, SETTINGS.cluster.max_threads)
    return lambda wildcards: min(most, 1 + int(math.prod(video_size(wildcards)) / 2))


def threads_by_segment(most):
    """For a job that gives each thread whole segments, in a process of its own."""
    by_length = threads_for(most, kiloframes_each=0.5)

    def threads(wildcards):
        path = LAYOUT.video(wildcards.video).segments
        segments = len(json.loads(path.read_bytes())["segments"]) if path.exists() else 1
        return max(1, min(segments, by_length(wildcards)))

    return threads


def needs(mem_mb=1000, minutes=0.0, mem_mb_per_megapixel=0, mem_mb_per_kiloframe=2, model=False):
    """A rule's resources. `minutes` is per thousand frames, or per thousand videos for a rule over all of them.

    Memory and time double with each retry. A `model` rule gets a GPU if the device setting calls for one.
    """
    cluster = SETTINGS.cluster

    def gpu(wildcards):
        # In a dry run, `use_threads` is the one trace left of a remote executor.
        on_cluster = workflow.remote_exec or workflow.non_local_exec
        on_cluster |= workflow.dryrun and workflow.execution_settings.use_threads
        return int(SETTINGS.device == "cuda" or (SETTINGS.device == "auto" and on_cluster))

    def memory(wildcards, attempt):
        kiloframes, megapixels = video_size(wildcards)
        return int(mem_mb + mem_mb_per_megapixel * megapixels + mem_mb_per_kiloframe * kiloframes) * 2 ** (attempt - 1)

    def runtime(wildcards, attempt):
        return min(math.ceil(10 + minutes * video_size(wildcards)[0]) * 2 ** (attempt - 1), cluster.max_minutes)

    resources = {"mem_mb": memory, "runtime": runtime, "gpu": 0}
    resources |= {"slurm_account": cluster.account, "slurm_partition": cluster.partition}
    if model and SETTINGS.device != "cpu":
        resources |= {"gpu": gpu, "gpu_model": cluster.gpu_model}
        resources["slurm_partition"] = cluster.gpu_partition or cluster.partition
    return {name: value for name, value in resources.items() if value is not None}


def export_minutes(per_hour_kept):
    def minutes(wildcards, attempt):
        hours = json.loads(LAYOUT.tally.read_bytes())["kept_s"] / 3600 if LAYOUT.tally.exists() else 0
        return min(math.ceil(10 + per_hour_kept * hours) * 2 ** (attempt - 1), SETTINGS.cluster.max_minutes)

    return {"runtime": minutes}
