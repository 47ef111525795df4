"""Ingest: the one decode of a source, into its proxy and its table of frames."""
