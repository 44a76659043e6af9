"""Reads of the store. Their result classes are also the HTTP API's schemas."""
