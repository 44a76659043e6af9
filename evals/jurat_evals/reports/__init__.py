"""What a run found, in each format."""
