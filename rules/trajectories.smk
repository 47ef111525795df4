rule trajectories:
    input:
        every_video(VIDEO.trajectories, SETTINGS.pose.enabled),


rule trajectories_video:
    input:
        rules.ingest_video.output,
        VIDEO.segments,
    output:
        directory(VIDEO.trajectories),
    log:
        video_log("trajectories"),
    conda:
        "../envs/base.yaml"
    resources:
        **needs(mem_mb=1000, minutes=1, mem_mb_per_kiloframe=50),
    params:
        job("trajectories", "pose.backend", "pose.lens", "pose.weights", "pose.folder", "pose.save_depth"),
        from_source(lens=lambda source: source.lens),
    shell:
        RUN
