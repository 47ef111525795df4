"""Segments: thresholds applied to the scores of relevance and shots."""
