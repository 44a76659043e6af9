"""Suites, trials, statistics, diffs and reports."""
