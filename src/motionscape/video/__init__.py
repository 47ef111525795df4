"""Reading and writing video, frame-exact."""
