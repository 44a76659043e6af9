-- Dollars a token, from which a call's cost is split by kind.
ALTER TABLE traces
    ADD COLUMN IF NOT EXISTS `calls.input_rate` Array(Float64),
    ADD COLUMN IF NOT EXISTS `calls.read_rate` Array(Float64),
    ADD COLUMN IF NOT EXISTS `calls.write_rate` Array(Float64),
    ADD COLUMN IF NOT EXISTS `calls.output_rate` Array(Float64),
    ADD COLUMN IF NOT EXISTS `tool_calls.name` Array(LowCardinality(String)),
    ADD COLUMN IF NOT EXISTS `tool_calls.duration_ns` Array(Int64),
    ADD COLUMN IF NOT EXISTS `tool_calls.failed` Array(UInt8),
    ADD COLUMN IF NOT EXISTS `tool_calls.tokens` Array(UInt32);

-- A trace's misses depend on the turn before it, which may arrive later, so they have a row of
-- their own. `outline` is what the neighbouring turns need to know of this one.
CREATE TABLE IF NOT EXISTS cache_misses (
    session String,
    trace_id FixedString(32),
    revision UInt64,
    project LowCardinality(String),
    start_ns Int64,
    outline String CODEC(ZSTD(1)),
    misses Nested(
        span_id FixedString(16),
        start_ns Int64,
        model LowCardinality(String),
        cause LowCardinality(String),
        tokens UInt32,
        wasted_usd Nullable(Float64),
        is_estimate Bool,
        earlier_trace_id FixedString(32),
        earlier_span_id FixedString(16)
    )
) ENGINE = ReplacingMergeTree(revision)
ORDER BY (session, trace_id)
SETTINGS index_granularity = 256, {table_settings};

-- The settler reads such traces again in the background, and so fills in all of the above.
ALTER TABLE traces UPDATE skimmed = 1 WHERE NOT withdrawn SETTINGS mutations_sync = 1;
