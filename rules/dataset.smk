STAGES = {
    "ingest": True,
    "relevance": SETTINGS.relevance.enabled,
    "shots": True,
    "captions": SETTINGS.caption.enabled,
    "trajectories": SETTINGS.pose.enabled,
    "flow": SETTINGS.flow.enabled,
    "clips": SETTINGS.clips.videos,
}
RECORDED_SETTINGS = (
    "device precision ingest clip_model relevance shots segments caption pose flow clips selection".split()
)


rule dataset:
    input:
        rules.spans.input,
        rules.clips.input,
    output:
        LAYOUT.metadata,
        LAYOUT.rejected,
        LAYOUT.provenance,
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
            stages=[stage for stage, enabled in STAGES.items() if enabled],
            sheets=digest(sorted((source.name, source.excerpts) for source in SOURCES.values())),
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
