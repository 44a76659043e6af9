"""The commands. Each imports its parts only when it runs, which keeps `--help` quick."""
