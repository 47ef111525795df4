"""What the camera does, in numbers and in words, from its trajectory alone."""

from motionscape.motion.measures import COLUMNS, motion_columns
from motionscape.motion.sentence import motion_sentence

__all__ = ["COLUMNS", "motion_columns", "motion_sentence"]
