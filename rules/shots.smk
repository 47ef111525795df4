rule shots:
    input:
        every_video(VIDEO.shots),


rule shots_video:
    input:
        rules.ingest_video.output,
    output:
        VIDEO.shots,
    log:
        video_log("shots"),
    conda:
        "../envs/models.yaml"
    threads: threads_of_pair(4)
    resources:
        **needs(mem_mb=3000, minutes=0.5, model=True),
    params:
        job("shots", "device", "precision"),
    shell:
        RUN
