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
        job("download", "download.max_height", url=of_source(lambda source: digest(source.url)), redo=is_to_be_retried),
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
