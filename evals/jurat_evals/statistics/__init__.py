"""The tests and intervals behind a diff."""
