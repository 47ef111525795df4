rule spans:
    input:
        every_video(VIDEO.spans),


rule spans_video:
    input:
        VIDEO.proxy,
        VIDEO.segments,
        [VIDEO.relevance] * SETTINGS.relevance.enabled,
        [VIDEO.captions] * SETTINGS.caption.enabled,
        [VIDEO.trajectories] * SETTINGS.pose.enabled,
        [VIDEO.flow] * SETTINGS.flow.enabled,
    output:
        directory(VIDEO.spans),
    log:
        video_log("spans"),
    conda:
        "../envs/base.yaml"
    resources:
        **needs(mem_mb=2000, minutes=0.3),
    params:
        job("spans", "segments", "relevance.enabled", "caption.enabled", "pose.enabled", "pose.gate", "flow.enabled"),
    shell:
        RUN
