"""ClickHouse: the connection, the schema, and one file for each table."""
