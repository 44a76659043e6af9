"""Failures that a person can act on. Each message is one line that says what to do."""


class JuratError(Exception):
    exit_code = 1


class UsageError(JuratError):
    """A wrong option, name or file."""

    exit_code = 2


class MissingError(UsageError):
    """There is nothing by that name."""


class StaleError(UsageError):
    """What was to be changed has changed since it was read."""


class UnavailableError(JuratError):
    """Something that the job needs is down or out of reach, so nothing could be measured."""

    exit_code = 3


class BusyError(UnavailableError):
    """A rate limit: the same request may pass later."""
