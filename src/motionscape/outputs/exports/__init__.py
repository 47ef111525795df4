"""Exports: the dataset's training windows, in the formats that trainers load."""
