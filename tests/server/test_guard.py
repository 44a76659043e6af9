import asyncio

import pytest

from jurat_server.guard import LoopbackGuard, refusal
from tests.support.product import PROTOBUF


@pytest.mark.parametrize(
    ("host", "origin", "allowed"),
    [
        (b"127.0.0.1:4318", None, True),
        (b"LOCALHOST", None, True),
        (b"[::1]:4318", b"http://[::1]:4318", True),
        (b"", None, False),
        (b"localhost.example:4318", None, False),
        (b"localhost:4318@example.test", None, False),
        (b"localhost:4318", b"http://localhost:3000", False),
        (b"localhost:4318", b"https://example.test", False),
        (b"localhost:4318", b"null", False),
    ],
)
def test_only_our_own_host_and_origin_pass(host, origin, allowed):
    assert (refusal(host, origin) is None) is allowed


@pytest.mark.parametrize("header", [{"Host": "example.test"}, {"Origin": "https://example.test"}])
def test_every_kind_of_route_is_guarded(server, header):
    for path in ("/healthz", "/api/v1/usage", "/ui/", "/docs"):
        assert server.http.get(path, headers=header).status_code == 403
    assert server.post(b"", headers=PROTOBUF | header).status_code == 403


def test_a_foreign_websocket_is_closed_before_the_dashboard_sees_it():
    reached, sent = [], []

    async def note(target, *message):
        target.append(message[0])

    guard = LoopbackGuard(lambda *call: note(reached, *call))
    scope = {
        "type": "websocket",
        "headers": [(b"host", b"localhost"), (b"origin", b"http://a.test")],
    }
    asyncio.run(guard(scope, None, lambda message: note(sent, message)))
    assert (reached, [message["type"] for message in sent]) == ([], ["websocket.close"])


def test_the_api_documents_itself_without_outside_scripts(server):
    paths = server.http.get("/openapi.json").json()["paths"]
    assert {"/api/v1/traces", "/api/v1/traces/{trace_id}", "/api/v1/usage"} <= paths.keys()
    assert "https://" not in server.http.get("/docs").text
