"""Pure functions from a trace's spans to its model calls, cost, answer and evidence."""
