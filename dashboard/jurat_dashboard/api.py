"""The dashboard's one way to the data."""

from typing import Any

import httpx

Json = dict[str, Any]


class ApiError(Exception):
    pass


class Api:
    def __init__(self, url: str) -> None:
        self.url = url
        self._http = httpx.Client(base_url=f"{url}/api/v1/", timeout=60, trust_env=False)

    def get(self, path: str, parameters: Json | None = None) -> Json:
        """Empty parameters are left out."""
        given = {key: value for key, value in (parameters or {}).items() if value not in (None, "")}
        try:
            response = self._http.get(path, params=given)
            reply: Json = response.json()
        except (httpx.HTTPError, ValueError) as error:
            raise ApiError(f"The API did not answer ({type(error).__name__}).") from None
        if response.is_error:
            raise ApiError(reply["detail"])
        return reply
