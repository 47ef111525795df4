rule ingest:
    input:
        every_video(VIDEO.proxy),


rule ingest_video:
    input:
        source_inputs,
    output:
        VIDEO.proxy,
        VIDEO.frames,
        VIDEO.info,
    log:
        video_log("ingest"),
    conda:
        "../envs/base.yaml"
    threads: threads_by_pixels(4)
    resources:
        **needs(mem_mb_per_megapixel=150, minutes=2, model=SETTINGS.ingest.decoder == "cuda"),
    params:
        job("ingest", "ingest", **SOURCE_FILE),
    shell:
        RUN
