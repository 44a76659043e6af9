-- Every span and log record, in the bytes that arrived. All other tables derive from this one.
-- The digest collapses a redelivery, and keeps a span that was sent again with other content.
CREATE TABLE IF NOT EXISTS records (
    trace_id FixedString(32) CODEC(ZSTD(1)),
    span_id FixedString(16) CODEC(ZSTD(1)),
    digest UInt64 MATERIALIZED xxh3(body),
    signal Enum8('traces' = 1, 'logs' = 2),
    batch UInt64 CODEC(Delta, ZSTD(1)),
    position UInt32 CODEC(ZSTD(1)),
    origin LowCardinality(String) CODEC(ZSTD(1)),
    body String CODEC(ZSTD(3)),
    INDEX by_batch batch TYPE minmax GRANULARITY 1
) ENGINE = ReplacingMergeTree(batch)
ORDER BY (trace_id, span_id, digest)
SETTINGS index_granularity = 256, index_granularity_bytes = 1048576, {table_settings};

-- A trace and its model calls are one row, so that settling it again replaces both at once.
-- When a late span moves the start, the same insert withdraws the row at the old key.
CREATE TABLE IF NOT EXISTS traces (
    start_ns Int64 CODEC(Delta, ZSTD(1)),
    trace_id FixedString(32),
    revision UInt64,
    withdrawn UInt8,
    end_ns Int64,
    name String,
    status Enum8('ok' = 1, 'error' = 2, 'incomplete' = 3),
    project LowCardinality(String),
    agent LowCardinality(String),
    version LowCardinality(String),
    session String,
    user String,
    spans UInt32,
    failed_spans UInt32,
    tools Array(LowCardinality(String)),
    -- Its messages are still to be read, so it has no previews and cannot be searched.
    skimmed UInt8,
    question String CODEC(ZSTD(1)),
    answer String CODEC(ZSTD(1)),
    fingerprint UInt64,
    links Array(UInt64),
    counted_in Array(FixedString(32)),
    calls Nested(
        span_id FixedString(16),
        start_ns Int64,
        duration_ns Int64,
        model LowCardinality(String),
        provider LowCardinality(String),
        agent LowCardinality(String),
        input_tokens UInt32,
        output_tokens UInt32,
        cache_read_tokens UInt32,
        cache_write_tokens UInt32,
        cache_write_1h_tokens UInt32,
        reasoning_tokens UInt32,
        cost Decimal(38, 18),
        unpriced UInt8,
        lacks_usage UInt8,
        failed UInt8,
        spans UInt16
    ),
    INDEX by_trace trace_id TYPE bloom_filter(0.001) GRANULARITY 1,
    INDEX by_end end_ns TYPE minmax GRANULARITY 1
) ENGINE = ReplacingMergeTree(revision)
ORDER BY (start_ns, trace_id)
SETTINGS index_granularity = 1024, {table_settings};

-- A trace's content, folded for search. A long one comes in several pieces.
CREATE TABLE IF NOT EXISTS trace_texts (
    trace_id FixedString(32) CODEC(ZSTD(1)),
    piece UInt16,
    revision UInt64,
    text String CODEC(ZSTD(7)),
    INDEX by_word text TYPE text(tokenizer = 'splitByNonAlpha')
) ENGINE = ReplacingMergeTree(revision)
ORDER BY (trace_id, piece)
SETTINGS index_granularity = 128, text_index_max_memory_usage_before_flush = 67108864, {table_settings};

CREATE TABLE IF NOT EXISTS scores (
    trace_id FixedString(32),
    span_id String,
    response_id String,
    name String,
    time_ns Int64,
    value Nullable(Float64),
    label String,
    explanation String CODEC(ZSTD(1)),
    INDEX by_response response_id TYPE bloom_filter(0.001) GRANULARITY 1
) ENGINE = ReplacingMergeTree
ORDER BY (trace_id, span_id, response_id, name, time_ns)
SETTINGS index_granularity = 1024, {table_settings};

-- A judgement holds for as long as its fingerprint is the trace's.
CREATE TABLE IF NOT EXISTS judgements (
    trace_id FixedString(32),
    revision UInt64,
    fingerprint UInt64,
    verdict LowCardinality(String),
    score Nullable(Float64),
    judge LowCardinality(String),
    worth_retrying UInt8,
    details String CODEC(ZSTD(1))
) ENGINE = ReplacingMergeTree(revision)
ORDER BY trace_id
SETTINGS index_granularity = 1024, {table_settings};

-- What a person made of an answer. It outlasts a new judgement, and null takes it back.
CREATE TABLE IF NOT EXISTS labels (
    trace_id FixedString(32),
    fingerprint UInt64,
    revision UInt64,
    faithful Nullable(Bool),
    -- The review queue chose the trace, so it belongs to a random sample.
    drawn Bool
) ENGINE = ReplacingMergeTree(revision)
ORDER BY (trace_id, fingerprint)
SETTINGS index_granularity = 1024, {table_settings};

-- Every batch up to this one is settled.
CREATE TABLE IF NOT EXISTS settled (
    batch UInt64
) ENGINE = ReplacingMergeTree(batch)
ORDER BY tuple()
SETTINGS allow_suspicious_primary_key = 1, {table_settings};
