import functools
import json
import time

NEW_ROUND = str(time.time())


@functools.cache
def download_round(video):
    """A parameter that changes whenever an unavailable video is to be asked for again, and only then."""
    files = LAYOUT.video(video)
    is_retry = SETTINGS.download.retry_unavailable and files.download.exists()
    if is_retry and json.loads(files.download.read_bytes())["fault"]:
        return NEW_ROUND
    return files.download_round.read_text() if files.download_round.exists() else ""


def record_download_rounds():
    """Called on start, once the output folder is ours."""
    for each in workflow.dag.needrun_jobs():
        if each.name == "download_video" and download_round(each.wildcards.video) == NEW_ROUND:
            LAYOUT.video(each.wildcards.video).download_round.write_text(NEW_ROUND)


rule download:
    input:
        lambda wildcards: [LAYOUT.video(video).download for video, source in SOURCES.items() if source.url],


rule download_video:
    output:
        VIDEO.download,
    log:
        video_log("download"),
    localrule: True
    conda:
        "../envs/base.yaml"
    resources:
        **needs(),
    params:
        job("download", "download.max_height"),
        from_source(url=lambda source: digest(source.url), round=lambda source: download_round(source.id)),
    shell:
        RUN


rule sample:
    output:
        LAYOUT.sample,
    log:
        LAYOUT.logs / "sample.log",
    conda:
        "../envs/base.yaml"
    threads: 2
    resources:
        **needs(mem_mb=2000),
    params:
        job("sample"),
    shell:
        RUN
