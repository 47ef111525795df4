"""Following feature points through a shot."""
