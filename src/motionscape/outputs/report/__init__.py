"""Report: a page that opens from disk, and shows what was kept, what was dropped and why."""
