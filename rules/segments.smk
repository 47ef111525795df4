from dataclasses import asdict


def keeps_and_drops(source):
    """A hash of them. An edit may name a clip, and so its video's content, which is known by the time this job runs."""
    info = LAYOUT.video(source.id).info
    content_hash = json.loads(info.read_bytes())["content_hash"] if PLAN.run.edits and info.exists() else ""
    edits = [
        (edit.action, edit.time_range) for edit in PLAN.run.edit_index.of(source.name, content_hash) if edit.action
    ]
    return digest(edits) if edits else None


rule segments:
    input:
        every_video(VIDEO.segments),


rule segments_video:
    input:
        VIDEO.info,
        VIDEO.frames,
        VIDEO.shots,
        [VIDEO.relevance] * SETTINGS.relevance.enabled,
    output:
        VIDEO.segments,
    log:
        video_log("segments"),
    conda:
        "../envs/base.yaml"
    resources:
        **needs(),
    params:
        job(
            "segments",
            *"segments shots relevance.enabled relevance.threshold relevance.smoothing_seconds".split(),
            excerpts=of_source(lambda source: [asdict(each.time_range) for each in source.excerpts]),
            edits=of_source(keeps_and_drops),
        ),
    shell:
        RUN
