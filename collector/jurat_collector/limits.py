"""What the collector refuses. docs/collector.md states these for users."""

MIB = 1024 * 1024

BODY_BYTES = 64 * MIB
RECORD_BYTES = 32 * MIB
ORIGIN_BYTES = 1 * MIB
RECORDS_A_REQUEST = 100_000
VALUES_A_REQUEST = 4_000_000
NESTING = 32
SPANS_A_TRACE = 50_000

# Senders wait while this much is received but not settled, and get 503 after WAIT_SECONDS.
BACKLOG_BYTES = 32 * MIB
WAIT_SECONDS = 3.0
# Bodies that are still arriving can pass the first bound, but never this one.
BACKLOG_CEILING_BYTES = 192 * MIB
