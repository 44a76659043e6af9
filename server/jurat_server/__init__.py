"""Wires the parts into a server and a command line."""
