"""Shots: where TransNetV2 sees cuts, dissolves and fades."""
