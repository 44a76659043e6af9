"""Finds the calls that should have hit the prompt cache and did not."""
