"""Calls Claude through the anthropic SDK, with one span a call. Needs the `server` extra."""

from collections.abc import Callable
from typing import Any, TypeVar

import anthropic
from anthropic.types import Message

from jurat.errors import BusyError, JuratError, UnavailableError, UsageError
from jurat.recording import ModelCall, Recorder

Client = TypeVar("Client", anthropic.Anthropic, anthropic.AsyncAnthropic)


def connect(
    *,
    base_url: str | None = None,
    api_key: str | None = None,
    direct: bool = False,
    on_busy: Callable[[], None] = lambda: None,
) -> anthropic.AsyncAnthropic:
    """`direct` passes by any proxy in the environment, as a server on this machine needs.

    `on_busy` hears of each rate limit, those that the SDK's own retries get past included.
    """

    async def watch(response: Any) -> None:
        if response.status_code in (429, 529):
            on_busy()

    http = anthropic.DefaultAsyncHttpxClient(
        trust_env=not direct, event_hooks={"response": [watch]}
    )
    return _connected(
        anthropic.AsyncAnthropic, base_url=base_url, api_key=api_key, http_client=http
    )


def connect_blocking() -> anthropic.Anthropic:
    return _connected(anthropic.Anthropic)


def _connected(kind: Callable[..., Client], **options: Any) -> Client:
    try:
        # The SDK's own span would repeat ours, and it leaves out the tool definitions.
        client = kind(**options, open_telemetry=False)
    except anthropic.CredentialsError as error:
        raise UsageError(f"No usable credentials: set ANTHROPIC_API_KEY. {error}") from None
    if not (client.api_key or client.auth_token or client.credentials):
        raise UsageError(
            "No API key: set ANTHROPIC_API_KEY, or try `jurat demo`, which needs none."
        )
    return client


def explained(error: Exception, model: str, named_by: str) -> JuratError:
    """`named_by` is the setting that chose the model."""
    if isinstance(error, anthropic.AuthenticationError | anthropic.PermissionDeniedError):
        return UsageError("The API refused the key: check ANTHROPIC_API_KEY.")
    if isinstance(error, anthropic.NotFoundError):
        return UsageError(f"The API has no model {model}: change {named_by}.")
    if not isinstance(error, anthropic.APIStatusError):
        return UnavailableError(
            f"The API could not be reached, or broke off ({type(error).__name__}):"
            " check the network and ANTHROPIC_BASE_URL."
        )
    details = error.body.get("error") if isinstance(error.body, dict) else None
    said = " ".join(str(details.get("message") if isinstance(details, dict) else error).split())
    # An error in the middle of a stream comes with status 200.
    if error.status_code in (400, 413, 422) and "credit balance" not in said:
        return JuratError(f"The API refused the request: {said[:300]}")
    kind = BusyError if error.status_code == 429 else UnavailableError
    return kind(f"The API is not available ({said[:300]}): try again later.")


class Claude:
    def __init__(self, client: anthropic.AsyncAnthropic, recorder: Recorder) -> None:
        self._client = client
        self._recorder = recorder

    async def reply(self, *, model: str, **request: Any) -> Message:
        """Takes the arguments of `messages.create`. It streams, since long replies must."""
        call = ModelCall(self._recorder, model, "anthropic")
        call.set_input(
            request["messages"], system=request.get("system"), tools=request.get("tools")
        )
        async with call, self._client.messages.stream(model=model, **request) as stream:
            started = False
            try:
                async for _ in stream:
                    started = True
                message = await stream.get_final_message()
            except BaseException:
                if started:
                    # The prompt is billed though the stream broke. The output count never came.
                    partial = stream.current_message_snapshot.to_dict(mode="json", warnings=False)
                    usage = stream.current_message_snapshot.usage.to_dict()
                    call.set_output({**partial, "usage": {**usage, "output_tokens": None}})
                raise
            call.set_output(message.to_dict(mode="json", warnings=False))
            return message
