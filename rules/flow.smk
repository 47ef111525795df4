FLOW_IS_LEARNED = SETTINGS.flow.backend == "ptlflow"
FLOW_ENV = "../envs/ptlflow.yaml" if FLOW_IS_LEARNED else "../envs/base.yaml"
FLOW_WEIGHTS = [LAYOUT.weights("flow")] if FLOW_IS_LEARNED else []
FLOW_SETTINGS = ["flow", "device"] if FLOW_IS_LEARNED else ["flow"]
FLOW_MEM_MB = 6000 if FLOW_IS_LEARNED else 1000


rule flow:
    input:
        every_video(VIDEO.flow, SETTINGS.flow.enabled),


rule flow_weights:
    input:
        [path for path in [SETTINGS.flow.checkpoint] if Path(path).is_absolute()],
    output:
        LAYOUT.weights("flow"),
    log:
        LAYOUT.logs / "flow_weights.log",
    localrule: True
    conda:
        "../envs/ptlflow.yaml"
    resources:
        **needs(mem_mb=2000),
    params:
        job("flow_weights", "flow"),
    shell:
        RUN


rule flow_video:
    input:
        rules.ingest_video.output,
        VIDEO.segments,
        FLOW_WEIGHTS,
    output:
        VIDEO.flow,
    log:
        video_log("flow"),
    conda:
        FLOW_ENV
    threads: threads_for(4) if FLOW_IS_LEARNED else threads_by_segment(4)
    resources:
        **needs(
            mem_mb=FLOW_MEM_MB,
            minutes=10 if FLOW_IS_LEARNED else 0.5,
            model=FLOW_IS_LEARNED,
        ),
    params:
        job("flow", *FLOW_SETTINGS, in_processes=not FLOW_IS_LEARNED),
    shell:
        RUN
