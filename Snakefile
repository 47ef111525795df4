# MotionScape: raw drone video in, training data for world models out. See README.md.

from snakemake.utils import min_version

min_version("9.27")


include: "rules/common.smk"
include: "rules/resources.smk"


# Everything below is relative to the output folder.
workdir: SETTINGS.output


include: "rules/download.smk"
include: "rules/ingest.smk"
include: "rules/relevance.smk"
include: "rules/shots.smk"
include: "rules/segments.smk"
include: "rules/captions.smk"
include: "rules/droid.smk"
include: "rules/trajectories.smk"
include: "rules/flow.smk"
include: "rules/spans.smk"
include: "rules/clips.smk"
include: "rules/dataset.smk"
include: "rules/release.smk"
include: "rules/exports.smk"
include: "rules/report.smk"
include: "rules/experiments.smk"


# Fetches what the settings need, for a machine that is about to go offline.
rule weights:
    input:
        [LAYOUT.weights("clip")] * (SETTINGS.relevance.enabled or (SETTINGS.caption.enabled and IS_LOCAL)),
        [LAYOUT.weights("caption")] * (SETTINGS.caption.enabled and IS_LOCAL),
        [LAYOUT.weights("droid")] * (SETTINGS.pose.enabled and SETTINGS.pose.backend == "droid"),
        FLOW_WEIGHTS * SETTINGS.flow.enabled,


rule all:
    default_target: True
    input:
        rules.dataset.output,
        rules.exports.input,
        rules.report.output,


include: "rules/planning.smk"
