"""The files in `.agents/evals/`."""
