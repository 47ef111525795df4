"""Timings beside the stock way of doing each job. Run them as `python -m benchmarks.NAME`."""
