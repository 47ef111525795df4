SPAN_SETTINGS = "segments relevance.enabled caption.enabled pose.enabled pose.gate flow.enabled".split()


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
    threads: threads_by_segment(4)
    resources:
        **needs(mem_mb=2000, minutes=0.3),
    params:
        job("spans", *SPAN_SETTINGS, in_processes=True),
    shell:
        RUN
