import importlib.util

from motionscape.records.export_summary import SUMMARY_FILE
from motionscape.outputs.exports.check import check_filter, check_formats
from motionscape.outputs.exports.withdraw import unlisted_exports

TRAINING_FORMATS = sorted(set(SETTINGS.export.formats) - {"release"})
WINDOW_SETTINGS = [f"export.{key}" for key in "filter size fps frames undistort crf cosmos_frames".split()]
# A job per video, up to a point: any change to the dataset reruns them all, if only to find their work in the store.
EXPORT_PARTS = min(len(SOURCES), 256) if TRAINING_FORMATS and SETTINGS.clips.videos else 0
EXPORT_SUMMARIES = [LAYOUT.exports / name / SUMMARY_FILE for name in TRAINING_FORMATS]
EXPORT_MARKS = LAYOUT.work / "exports"
UNLISTED_EXPORTS = unlisted_exports(Layout(SETTINGS.output), SETTINGS.export.formats)

if workflow.is_main_process:
    try:
        check_formats(SETTINGS)
        # A host that leaves the libraries to conda can check only the filter's grammar.
        if SETTINGS.export.filter and all(map(importlib.util.find_spec, ["pyarrow", "cv2", "av", "scipy"])):
            check_filter(SETTINGS.export.filter, list(SOURCES.values()))
    except RunError as error:
        stop(error)


rule exports:
    input:
        EXPORT_SUMMARIES,
        [LAYOUT.exports / "release" / "README.md"] * ("release" in SETTINGS.export.formats),
        [EXPORT_MARKS / "withdrawn"] * bool(UNLISTED_EXPORTS),


rule export_withdraw:
    input:
        LAYOUT.metadata,
    output:
        touch(EXPORT_MARKS / "withdrawn"),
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
        LAYOUT.metadata,
    output:
        touch(EXPORT_MARKS / "part-{part}"),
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
        LAYOUT.metadata,
        # Not ancient(): Snakemake would then skip this job, changed or not, whenever one of these is remade.
        [EXPORT_MARKS / f"part-{part}" for part in range(EXPORT_PARTS)],
    output:
        LAYOUT.exports / "{format}" / SUMMARY_FILE,
    log:
        LAYOUT.logs / "exports" / "{format}.log",
    conda:
        "../envs/base.yaml"
    resources:
        **needs(mem_mb=4000) | export_minutes(2),
    params:
        job("export_format", *WINDOW_SETTINGS, "export.caption", "export.shard_megabytes"),
    shell:
        RUN
