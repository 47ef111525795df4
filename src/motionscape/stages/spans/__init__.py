"""Joins captions, trajectories and flow into the spans that become clips."""
