"""Reads the files in `.agents/`, and runs agents."""
