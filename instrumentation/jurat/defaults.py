"""Defaults that several parts share."""

CLAUDE_MODEL = "claude-sonnet-5-6"
DAILY_BUDGET_USD = 5.0
LOOPBACK_HOSTS = ("127.0.0.1", "localhost", "::1")
