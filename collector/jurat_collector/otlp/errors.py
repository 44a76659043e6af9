"""Why a request or a record is refused, with the status that each transport gives it."""

from google.rpc import code_pb2


class RefusalError(Exception):
    """The whole request is refused."""

    http_status = 400
    rpc_code: int = code_pb2.INVALID_ARGUMENT


class TooLargeError(RefusalError):
    http_status = 413
    rpc_code = code_pb2.RESOURCE_EXHAUSTED


class UnsupportedError(RefusalError):
    http_status = 415


class TryLaterError(RefusalError):
    """Senders retry this status and drop the batch on most others."""

    http_status = 503
    rpc_code = code_pb2.UNAVAILABLE


class BadRecordError(Exception):
    """One record is refused, and its neighbours are kept."""
