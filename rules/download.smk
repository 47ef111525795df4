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
