"""Joins suites, agents, the state database and the collector."""
