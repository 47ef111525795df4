"""What surrounds the jobs of a run: planning it, telling which jobs are current, starting them, and reporting."""
