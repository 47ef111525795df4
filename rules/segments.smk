from dataclasses import asdict


rule segments:
    input:
        every_video(VIDEO.segments),


rule segments_video:
    input:
        rules.ingest_video.output,
        VIDEO.shots,
        [VIDEO.relevance] * SETTINGS.relevance.enabled,
    output:
        VIDEO.segments,
    log:
        video_log("segments"),
    conda:
        "../envs/base.yaml"
    resources:
        **needs(),
    params:
        job(
            "segments",
            *"segments shots relevance.enabled relevance.threshold relevance.smoothing_seconds".split(),
            excerpts=of_source(lambda source: [asdict(each.time_range) for each in source.excerpts]),
            edits=of_source(keeps_and_drops),
        ),
    shell:
        RUN
