"""One file for each kind of file in `.agents/`."""
