RECORDED_SETTINGS = (
    "device precision ingest clip_model relevance shots segments caption pose flow clips selection".split()
)


rule dataset:
    input:
        rules.spans.input,
        rules.clips.input,
        lambda wildcards: [LAYOUT.video(video).columns(stage) for stage in column_stages() for video in SOURCES],
    output:
        # Not the published files: Snakemake deletes a job's outputs first, and training jobs may be reading those.
        LAYOUT.tally,
    log:
        LAYOUT.logs / "dataset.log",
    conda:
        "../envs/base.yaml"
    resources:
        **needs(mem_mb=2000, minutes=5),
    params:
        job(
            "dataset",
            *RECORDED_SETTINGS,
            column_stages=lambda wildcards: column_stages(),
            sheets=lambda wildcards: digest(sorted((each.name, each.excerpts) for each in SOURCES.values())),
            edits=lambda wildcards: digest(PLAN.run.edits),
        ),
    shell:
        RUN


rule tidy:
    log:
        LAYOUT.logs / "tidy.log",
    localrule: True
    conda:
        "../envs/base.yaml"
    resources:
        **needs(),
    params:
        job("tidy"),
    shell:
        RUN
