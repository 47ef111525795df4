"""MotionScape turns raw drone video into training data for world models."""
