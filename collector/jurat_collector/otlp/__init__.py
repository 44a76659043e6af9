"""The OpenTelemetry protocol: encodings, transports and files."""
