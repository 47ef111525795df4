rule clips:
    input:
        every_video(VIDEO.clips, SETTINGS.clips.videos),


rule clips_video:
    input:
        source_inputs,
        VIDEO.spans,
    output:
        directory(VIDEO.clips),
    log:
        video_log("clips"),
    conda:
        "../envs/base.yaml"
    threads: threads_for(8)
    resources:
        **needs(mem_mb_per_megapixel=400, minutes=6),
    params:
        job("clips", "clips", "hard_links", **SOURCE_FILE),
    shell:
        RUN
