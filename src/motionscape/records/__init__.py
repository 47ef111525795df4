"""What stages hand to each other and publish, each writer beside its reader."""
