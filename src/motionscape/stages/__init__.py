"""A module or package for each step from download to dataset. No stage imports another."""
