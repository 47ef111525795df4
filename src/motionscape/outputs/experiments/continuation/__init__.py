"""Video continuation: cut cases, let generators continue them, score the results against what really followed."""
