"""The dashboard's one way to the data."""

from typing import Any

import httpx

Json = dict[str, Any]

_READING_SECONDS = 60
_JUDGING_SECONDS = 600


class ApiError(Exception):
    pass


class Api:
    def __init__(self, url: str) -> None:
        self.url = url
        self._http = httpx.Client(base_url=f"{url}/api/v1/", trust_env=False)

    def get(self, path: str, parameters: Json | None = None) -> Json:
        return self.request("GET", path, parameters)

    def request(
        self, method: str, path: str, parameters: Json | None = None, body: Json | None = None
    ) -> Json:
        """Empty parameters are left out."""
        given = {key: value for key, value in (parameters or {}).items() if value not in (None, "")}
        seconds = _JUDGING_SECONDS if method == "POST" else _READING_SECONDS
        try:
            response = self._http.request(method, path, params=given, json=body, timeout=seconds)
            reply: Json = response.json() if response.content else {}
        except (httpx.HTTPError, ValueError) as error:
            raise ApiError(f"The API did not answer ({type(error).__name__}).") from None
        if response.is_error:
            raise ApiError(reply["detail"])
        return reply
