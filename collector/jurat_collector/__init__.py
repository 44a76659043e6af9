"""Takes OTLP in, stores it, settles each trace, and answers queries."""
