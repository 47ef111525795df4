import numpy as np
import pytest

from motionscape.stages.relevance import FrameEmbeddings, Prompts, embed_frames, score


def test_frames_between_alike_ones_are_skipped_but_a_change_is_found_to_the_sample():
    def embed(frames):
        return np.eye(2)[(frames >= 60).astype(int)]

    samples = np.arange(0, 120, 6)
    assert embed_frames(samples, embed, skip_alike=True).frames.tolist() == [0, 24, 48, 54, 60, 72, 96, 114]
    assert embed_frames(samples, embed, skip_alike=False).frames.tolist() == samples.tolist()


def test_the_score_is_the_probability_of_any_wanted_prompt():
    prompts = Prompts(np.array([[0.25], [0.25]]), np.array([[0.0], [0.25]]), np.array(["far", "near"]))
    scores = score(FrameEmbeddings(np.array([0]), np.array([[1.0]])), prompts)
    assert scores.score == pytest.approx([2 / 3]) and scores.nearest_unwanted.tolist() == [1]
