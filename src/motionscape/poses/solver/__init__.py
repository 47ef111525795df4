"""Structure from motion: from feature tracks to a camera for every frame."""
