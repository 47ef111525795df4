"""Finding the videos of a run, without opening any."""
