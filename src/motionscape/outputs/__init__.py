"""What is made from a finished dataset: exports, releases, the report and the experiments."""
