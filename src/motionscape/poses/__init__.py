"""Camera poses from pictures: tracking, bundle adjustment, and the evidence on which any trajectory is judged."""
