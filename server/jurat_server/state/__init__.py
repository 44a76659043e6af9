"""What changes: agent versions, runs and trials, in SQLAlchemy. Spans are in ClickHouse."""
