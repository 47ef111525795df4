"""Optical flow at 5 frames a second, as the paper measures it."""
