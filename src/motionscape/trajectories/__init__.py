"""The `trajectories` stage: a camera for every frame of every segment, from the back end that the user chose."""
