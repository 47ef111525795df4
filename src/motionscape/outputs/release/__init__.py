"""Releases: annotations that travel without their video, and rebuilding and verifying datasets."""
