"""The quality gate, which tests any back end's cameras against held-out tracks."""
