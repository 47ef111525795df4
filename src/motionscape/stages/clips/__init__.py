"""Clips: frame-exact H.264, copied from the source where that is possible and encoded where not."""
