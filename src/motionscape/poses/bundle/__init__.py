"""Bundle adjustment of cameras, points and lens."""
