"""Dataset: the clips of all videos, gathered into the published tables and folders."""
