"""What surrounds the jobs of a run: its record, the start of each job, and the closing summary."""
