"""The dashboard's one way to the data."""

from typing import Any
from urllib.parse import quote

import httpx

Json = dict[str, Any]

_READING_SECONDS = 60
_JUDGING_SECONDS = 600


class ApiError(Exception):
    pass


def segment(name: str) -> str:
    """A name as one part of a path, whatever it holds."""
    return quote(name, safe="").replace(".", "%2E") or "%20"


class Api:
    def __init__(self, url: str) -> None:
        self.url = url
        self._http = httpx.Client(base_url=f"{url}/api/v1/", trust_env=False)

    def get(self, path: str, parameters: Json | None = None) -> Any:
        return self.request("GET", path, parameters)

    def text(self, path: str, parameters: Json) -> str:
        return self._send("GET", path, parameters, None).text

    def request(
        self, method: str, path: str, parameters: Json | None = None, body: Json | None = None
    ) -> Any:
        response = self._send(method, path, parameters or {}, body)
        return response.json() if response.content else {}

    def _send(self, method: str, path: str, parameters: Json, body: Json | None) -> httpx.Response:
        """Empty parameters are left out."""
        given = {key: value for key, value in parameters.items() if value not in (None, "")}
        seconds = _JUDGING_SECONDS if method == "POST" else _READING_SECONDS
        try:
            response = self._http.request(method, path, params=given, json=body, timeout=seconds)
            if response.is_error:
                raise ApiError(response.json()["detail"])
        except (httpx.HTTPError, ValueError) as error:
            raise ApiError(f"The API did not answer ({type(error).__name__}).") from None
        return response
