"""Keeps an interrupted update from passing for a finished one.

Snakemake deletes a job's outputs and its record when it fails, and does not remake a missing file while the files made
from it still exist. So the next run would publish results of the old settings. Those results go before any job starts.
"""

from collections.abc import Iterable
from pathlib import Path

from motionscape.core.files import remove
from motionscape.core.layout import Layout


def forget_outdated(layout: Layout, outputs_to_remake: Iterable[Path]) -> None:
    """Only cheap records go. Costly work is in the store, and the published dataset stands until it is replaced."""
    for output in outputs_to_remake:
        if output.parent.parent != layout.videos:
            continue
        files = layout.video(output.parent.name)
        steps = [
            [files.download],
            [files.info],
            [files.relevance, files.shots],
            [files.segments],
            [files.captions, files.trajectories, files.flow],
            [files.spans],
            [files.clips],
        ]
        for at, step in enumerate(steps):
            if output in step:
                # From the end backwards, so that a kill in here leaves no gap either.
                later = [step[0] for step in steps[at + 1 :] if len(step) == 1]
                for path in (layout.tally, *reversed(later), output):
                    remove(path)
