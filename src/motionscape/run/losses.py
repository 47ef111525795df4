"""Stops a run that would drop something published that the user didn't name."""

import shlex
from collections.abc import Collection

from motionscape.core.errors import RunError
from motionscape.core.layout import Layout
from motionscape.core.terminal import counted, first_few, printable
from motionscape.outputs.exports.withdraw import unlisted_exports
from motionscape.records.published import Published, PublishedVideo
from motionscape.run.planning import SAMPLE, Plan
from motionscape.run.record import Run
from motionscape.sources.index import SourceIndex
from motionscape.sources.source import Source
from motionscape.sources.urls import is_url


def refuse_losses(plan: Plan, layout: Layout, column_stages: Collection[str]) -> None:
    settings, published = plan.settings, Published.load(layout)
    videos = _with_details(published.videos, layout)
    if settings.prune or [(video.name, video.path or SAMPLE.path) for video in videos] == [(SAMPLE.name, SAMPLE.path)]:
        return
    lines = []
    if lost := _lost_videos(videos, plan):
        lines += [f"{counted(len(lost), 'video')}:", *first_few([printable(video.name) for video in lost])]
    if exports := unlisted_exports(layout, settings.export.formats):
        lines.append(f"the exports that export.formats no longer lists: {', '.join(exports)}")
    if stages := [stage for stage in published.column_stages if stage not in column_stages]:
        lines.append(f"the columns of your own rules, which are not in this Snakefile: {', '.join(stages)}")
    if lines:
        lines = [
            f"This run would drop from {settings.output}",
            *(f"  {line}" for line in lines),
            "Nothing was changed. If a card or a disk is not mounted, mount it. Otherwise there are two ways on:",
            f"  to keep them and add videos:  motionscape add VIDEO... -o {shlex.quote(str(settings.output))}",
            "  to drop them:                 run again with --set prune=true (for snakemake, --config prune=true)",
        ]
        raise RunError("\n".join(lines))


def _with_details(videos: list[PublishedVideo], layout: Layout) -> list[PublishedVideo]:
    """Where only names were recorded, the last run may know which files they were."""
    if all(video.id for video in videos) or not layout.run.exists():
        return videos
    known = {source.name: source for source in Run.load(layout).sources}
    return [PublishedVideo.of(known[each.name]) if not each.id and each.name in known else each for each in videos]


def _lost_videos(videos: list[PublishedVideo], plan: Plan) -> list[PublishedVideo]:
    """A video is still there if it lies in the same place, or has only been moved, renamed or copied."""
    listed = [PublishedVideo.of(source) for source in plan.listed]
    size_by_place = {each.place: each.stamp[0] for each in listed if each.stamp}
    stamps = {each.stamp for each in listed if each.path}
    names_and_sizes = {(each.name, each.stamp[0]) for each in listed if each.stamp and each.path}
    names = {each.name for each in listed}

    def is_there(video: PublishedVideo) -> bool:
        if not video.stamp:
            return video.name in names
        size, size_now = video.stamp[0], size_by_place.get(video.place)
        # A file may be replaced on purpose. But a card that was filled again has the old names too.
        is_replaced = bool(size_now) and not plan.settings.add
        return size_now == size or is_replaced or video.stamp in stamps or (video.name, size) in names_and_sizes

    lost = [video for video in videos if video.is_readable and video.path != SAMPLE.path and not is_there(video)]
    index = SourceIndex(
        [Source(each.name, each.path or each.name, each.name if is_url(each.name) else None) for each in lost]
    )
    named = set[str]().union(*map(index.names_meant_by, plan.settings.exclude))
    return [video for video in lost if video.name not in named]
