"""What the collector refuses. docs/collector.md states these for users."""

MIB = 1024 * 1024

BODY_BYTES = 64 * MIB
RECORD_BYTES = 32 * MIB
ORIGIN_BYTES = 1 * MIB
# Each record is stored with its resource and scope, and counts as 1 KiB at least.
ROWS_BYTES = 128 * MIB
RECORDS_A_REQUEST = 100_000
VALUES_A_REQUEST = 4_000_000
# Of the JSON inside one attribute. More is stored, but is read as plain text.
CONTAINERS_AN_ATTRIBUTE = 500_000
NESTING = 32
SPANS_A_TRACE = 50_000

# Senders wait while this much is received but not settled, and get 503 after WAIT_SECONDS.
BACKLOG_BYTES = 48 * MIB
WAIT_SECONDS = 3.0
# Bodies that are still arriving can pass the first bound, but never this one.
BACKLOG_CEILING_BYTES = 192 * MIB
