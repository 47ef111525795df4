rule relevance:
    input:
        every_video(VIDEO.relevance, SETTINGS.relevance.enabled),


rule clip_weights:
    input:
        [path for path in [SETTINGS.clip_model.weights] if Path(path).is_absolute()],
    output:
        LAYOUT.weights("clip"),
    log:
        LAYOUT.logs / "clip_weights.log",
    localrule: True
    conda:
        "../envs/models.yaml"
    resources:
        **needs(),
    params:
        job("clip_weights", "clip_model"),
    shell:
        RUN


rule relevance_prompts:
    input:
        LAYOUT.weights("clip"),
    output:
        LAYOUT.prompts,
    log:
        LAYOUT.logs / "relevance_prompts.log",
    conda:
        "../envs/models.yaml"
    resources:
        **needs(mem_mb=4000),
    params:
        job("relevance_prompts", "clip_model", "relevance.wanted", "relevance.unwanted"),
    shell:
        RUN


rule relevance_video:
    input:
        rules.ingest_video.output,
        LAYOUT.weights("clip"),
        LAYOUT.prompts,
    output:
        VIDEO.relevance,
    log:
        video_log("relevance"),
    conda:
        "../envs/models.yaml"
    threads: threads_of_pair(4)
    resources:
        **needs(mem_mb=3000, minutes=0.5, model=True),
    params:
        job("relevance", "clip_model", "relevance.fps", "relevance.skip_alike", "device", "precision"),
    shell:
        RUN
