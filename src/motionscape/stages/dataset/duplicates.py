"""Finds clips of different videos that show the same footage.

A few frames of each clip, its anchors, go into an index, and every frame of every clip is looked up there. So a copy is
found wherever it was trimmed, while memory follows the number of clips and time the number of frames.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from motionscape.core.arrays import Array
from motionscape.records.frame_codes import WORDS
from motionscape.stages.dataset.groups import connected

MOST_ANCHORS, LEAST_ANCHOR_GAP, LEAST_SHARED_ANCHORS = 16, 6, 2
MOST_DIFFERING_BITS = 52  # a poor copy differs in up to 45, other aerial footage in 87 or more
MOST_HITS = 32  # per word looked up, or a thousand copies of one intro would make a million pairs
FRAMES_AT_ONCE = 2000


@dataclass(frozen=True)
class Duplicates:
    """Clips are named by their position."""

    group: dict[int, int]  # the best clip of its group, for each clip that has a duplicate
    outdone: set[int]  # those that repeat a better clip which is not itself outdone


def merit(row: Mapping[str, Any]) -> float:
    """Longer, sharper, cleaner and larger is better. Size counts little, since a copy may have been enlarged."""
    clean = 1 - (row.get("overlay_share") or 0)
    return row["seconds"] * row["sharpness"] * clean**4 * (row["crop_width"] * row["crop_height"]) ** (1 / 8)


def find_duplicates(read_codes: Callable[[], Iterable[Array]], video: Array, merits: Array) -> Duplicates:
    """`read_codes` yields each clip's codes, and is called twice. `video` numbers each clip's source."""
    ranked = np.argsort(-merits, kind="stable")
    rank = np.argsort(ranked)
    index = _Index(read_codes(), rank)
    better: dict[int, set[int]] = defaultdict(set)  # by rank
    for clip, codes in enumerate(read_codes()):
        for other in index.ranks_sharing(codes):
            if video[ranked[other]] != video[clip]:
                first, second = sorted((int(rank[clip]), other))
                better[second].add(first)
    outdone: set[int] = set()
    for place in sorted(better):
        if better[place] - outdone:
            outdone.add(place)
    groups = connected((place, other) for place, others in better.items() for other in others)
    return Duplicates(
        {int(ranked[place]): int(ranked[best]) for place, best in groups.items()},
        {int(ranked[place]) for place in outdone},
    )


class _Index:
    """Anchors by each word of their code, the best clips' first."""

    def __init__(self, clips: Iterable[Array], rank: Array) -> None:
        anchors = np.zeros((len(rank), MOST_ANCHORS, WORDS), "<u4")
        used = np.zeros((len(rank), MOST_ANCHORS), bool)
        for place, codes in zip(rank, clips, strict=True):
            count = min(MOST_ANCHORS, len(codes), max(LEAST_SHARED_ANCHORS, len(codes) // LEAST_ANCHOR_GAP))
            anchors[place, :count] = codes[(2 * np.arange(count) + 1) * len(codes) // max(2 * count, 1)]
            used[place, :count] = True
        self.anchors, self.rank = anchors[used], np.nonzero(used)[0]
        order = np.argsort(self.anchors.ravel(), kind="stable")
        self.words, self.anchor_of_word = self.anchors.ravel()[order], (order // WORDS).astype(np.int32)

    def ranks_sharing(self, codes: Array) -> list[int]:
        found = np.unique(np.concatenate([np.zeros(0, int), *self._anchors_near(codes)]))
        ranks, shared = np.unique(self.rank[found], return_counts=True)
        return ranks[shared >= LEAST_SHARED_ANCHORS].tolist()

    def _anchors_near(self, codes: Array) -> Iterator[Array]:
        for at in range(0, len(codes), FRAMES_AT_ONCE):
            some = codes[at : at + FRAMES_AT_ONCE]
            order = np.argsort(some.ravel())  # sorted words are found faster
            words = some.ravel()[order]
            first, last = (np.searchsorted(self.words, words, side) for side in ("left", "right"))
            counts = np.minimum(last - first, MOST_HITS)
            hits = np.repeat(first - counts.cumsum() + counts, counts) + np.arange(counts.sum())
            anchors, frames = self.anchor_of_word[hits], np.repeat(order // WORDS, counts)
            yield anchors[np.bitwise_count(self.anchors[anchors] ^ some[frames]).sum(axis=1) <= MOST_DIFFERING_BITS]
