IS_LOCAL = SETTINGS.caption.backend == "local"
# What decides a caption. A service's limits don't, so its jobs take those from the run's record.
CAPTION_KEYS = ["backend", "model", "validity", "instructions", "window_seconds", "fps"]
CAPTION_KEYS += ["frames_shown", "batch_size"] if IS_LOCAL else ["detail", "max_tokens", "base_url", "server_name"]
CAPTION_SETTINGS = [f"caption.{key}" for key in CAPTION_KEYS] + ["clip_model", "device", "precision"] * IS_LOCAL


rule captions:
    input:
        every_video(VIDEO.captions, SETTINGS.caption.enabled),


rule caption_weights:
    output:
        LAYOUT.weights("caption"),
    log:
        LAYOUT.logs / "caption_weights.log",
    localrule: True
    conda:
        "../envs/models.yaml"
    resources:
        **needs(),
    params:
        job("caption_weights", "caption.backend", "caption.model"),
    shell:
        RUN


# It has no output, so it runs each time it is asked for.
rule caption_estimate:
    input:
        every_video(VIDEO.segments),
    log:
        LAYOUT.logs / "caption_estimate.log",
    localrule: True
    conda:
        "../envs/base.yaml"
    resources:
        **needs(),
    params:
        job("caption_estimate", "caption"),
    shell:
        RUN


rule captions_video:
    input:
        rules.ingest_video.output,
        VIDEO.segments,
        [LAYOUT.weights("clip"), LAYOUT.weights("caption")] * IS_LOCAL,
    output:
        VIDEO.captions,
    log:
        video_log("captions"),
    localrule: SETTINGS.caption.on_submit_host and not IS_LOCAL
    conda:
        "../envs/models.yaml" if IS_LOCAL else "../envs/base.yaml"
    threads: threads_for(4 if IS_LOCAL else 1)
    resources:
        **needs(mem_mb=6000 if IS_LOCAL else 1000, minutes=2, model=IS_LOCAL),
    params:
        job("captions", *CAPTION_SETTINGS, descriptions=IS_LOCAL and VERSIONS["descriptions"]),
    shell:
        RUN
