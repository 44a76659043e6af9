"""Makes cases and instructions."""
