from motionscape.outputs.exports.withdraw import unlisted_exports

TRAINING_FORMATS = sorted(set(SETTINGS.export.formats) - {"release"})
WINDOW_SETTINGS = [f"export.{key}" for key in "filter size fps frames undistort crf cosmos_frames".split()]
# A job per video, up to a point: any change to the dataset reruns them all, if only to find their work in the store.
EXPORT_PARTS = min(len(SOURCES), 256) if TRAINING_FORMATS and SETTINGS.clips.videos else 0
TRAINING_EXPORTS = [LAYOUT.done(f"export-{name}") for name in TRAINING_FORMATS]
UNLISTED_EXPORTS = unlisted_exports(Layout(SETTINGS.output), SETTINGS.export.formats)


rule exports:
    input:
        TRAINING_EXPORTS,
        [LAYOUT.done("release")] * ("release" in SETTINGS.export.formats),
        [LAYOUT.done("withdrawn")] * bool(UNLISTED_EXPORTS),


rule export_withdraw:
    input:
        rules.dataset.output,
    output:
        touch(LAYOUT.done("withdrawn")),
    log:
        LAYOUT.logs / "exports" / "withdraw.log",
    localrule: True
    conda:
        "../envs/base.yaml"
    resources:
        **needs(),
    params:
        job("export_withdraw", unlisted=UNLISTED_EXPORTS, parts=EXPORT_PARTS),
    shell:
        RUN


rule export_part:
    input:
        rules.dataset.output,
    output:
        touch(LAYOUT.done("part-{part}")),
    log:
        LAYOUT.logs / "exports" / "part-{part}.log",
    conda:
        "../envs/base.yaml"
    threads: min(4, SETTINGS.cluster.max_threads)
    resources:
        **needs(mem_mb=6000) | export_minutes(180 / max(EXPORT_PARTS, 1)),
    params:
        job("export_part", "export.formats", *WINDOW_SETTINGS, parts=EXPORT_PARTS),
    shell:
        RUN


rule export_format:
    input:
        rules.dataset.output,
        # Not ancient(): Snakemake would then skip this job, changed or not, whenever one of these is remade.
        [LAYOUT.done(f"part-{part}") for part in range(EXPORT_PARTS)],
    output:
        touch(LAYOUT.done("export-{format}")),
    log:
        LAYOUT.logs / "exports" / "{format}.log",
    conda:
        "../envs/base.yaml"
    resources:
        **needs(mem_mb=4000) | export_minutes(2),
    params:
        job("export_format", *WINDOW_SETTINGS, "export.caption", "export.shard_megabytes", "hard_links"),
    shell:
        RUN
