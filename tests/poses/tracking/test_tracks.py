import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from motionscape.poses.tracking.tracks import Tracks, quantile_by

FRAMES = 40


@st.composite
def labelled_tracks(draw):
    """Each sample's x is its track and its y is its frame."""
    ends = draw(st.lists(st.tuples(st.integers(0, FRAMES), st.integers(0, FRAMES)), max_size=8))
    first, end = np.sort(np.array(ends, int).reshape(-1, 2), axis=1).T
    count = end - first
    tracks = Tracks(first, count, np.cumsum(count) - count, np.ones((count.sum(), 7), np.float32), FRAMES, (9, 9))
    tracks.samples[:, 0], tracks.samples[:, 1], _ = tracks.flat()
    return tracks


def observations(tracks):
    _, frame, row = tracks.flat()
    return sorted(zip(*tracks.samples[row, :2].T.astype(int), frame, strict=True))


@given(labelled_tracks(), st.sets(st.integers(0, FRAMES - 1), min_size=1))
def test_at_keeps_exactly_the_samples_of_those_frames(tracks, frames):
    frames = sorted(frames)
    expected = [(track, frame, frames.index(frame)) for track, frame, _ in observations(tracks) if frame in frames]
    assert observations(tracks.at(np.array(frames))) == expected


@given(labelled_tracks(), st.integers(3, 12))
def test_split_bounds_the_length_and_loses_no_link(tracks, longest):
    pieces, owners = tracks.split(longest)
    assert (pieces.count <= longest).all() and (np.diff(pieces.first) >= 0).all()
    assert (pieces.links() == tracks.links()).all()
    assert (pieces.xy(pieces.first)[:, 0] == owners).all()


@given(labelled_tracks())
def test_reversed_mirrors_the_frames(tracks):
    assert observations(tracks.reversed()) == [
        (track, frame, FRAMES - 1 - frame) for track, frame, _ in observations(tracks)
    ]


def test_quantile_by_weighs_values_and_marks_empty_groups():
    group, values, weights = np.array([0, 2, 0, 2, 0]), np.array([5.0, 1, 3, 9, 4]), np.array([1, 1, 1, 5, 1.0])
    np.testing.assert_array_equal(quantile_by(group, values, 4, weights=weights), [4, np.nan, 9, np.nan])
