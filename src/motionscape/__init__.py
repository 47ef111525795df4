"""MotionScape turns raw drone video into training data for world models."""

__version__ = "0.1.0"
