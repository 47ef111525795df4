"""MotionScape: raw drone video in, training data for world models out. See README.md."""

from snakemake.utils import min_version

min_version("9.27")


configfile: workflow.source_path("config.yaml")


include: "rules/common.smk"


# Everything below is relative to the output folder, and Snakemake's own records stay with the results.
workdir: SETTINGS.output


include: "rules/download.smk"
include: "rules/ingest.smk"
include: "rules/relevance.smk"
include: "rules/shots.smk"
include: "rules/segments.smk"
include: "rules/captions.smk"
include: "rules/trajectories.smk"
include: "rules/flow.smk"
include: "rules/spans.smk"
include: "rules/clips.smk"
include: "rules/dataset.smk"
include: "rules/experiments.smk"


rule all:
    input:
        rules.dataset.output,
    default_target: True


onstart:
    begin_run()
    check_caption_service()


onsuccess:
    print_summary(LAYOUT)


onerror:
    print_failures(LAYOUT)
