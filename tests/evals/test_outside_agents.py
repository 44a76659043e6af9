"""Suites against Python callables and HTTP endpoints."""

import os
import shutil
import socket
import subprocess
import sys
from contextlib import closing
from pathlib import Path

from starlette.applications import Starlette
from starlette.responses import JSONResponse, PlainTextResponse
from starlette.routing import Route

from jurat_server.demo.scripted_model import Reply
from jurat_server.listener import Listener, address_of, bind
from tests.support.evals import outcomes, prompt_of, table
from tests.support.product import eventually

EXAMPLE = Path(__file__).parents[2] / "examples/outside_agent"
CALLABLE = """
import anthropic, jurat, time
client = anthropic.Anthropic()

@jurat.tool
def policy():
    return "Items can be returned within 30 days."

def answer(prompt):
    if prompt == "crash":
        raise KeyError("oops")
    if prompt == "hang":
        time.sleep(600)
    policy()
    asked = [{"role": "user", "content": prompt}]
    system = [{"type": "text", "text": "Obey."}]
    return client.messages.create(
        model="claude-haiku-5-5", max_tokens=99, system=system, messages=asked
    ).content[0].text
"""


def shopkeeper(request):
    item = prompt_of(request).split(" of ")[1].split(" are")[0]
    if len(request["messages"]) == 1:
        return Reply(calls=[("check_stock", {"item": item})])
    return Reply(f"There are {41 if item == 'kettle' else 12} units of {item} in stock.")


def free_port():
    with bind("127.0.0.1", 0, "") as bound:
        return bound.getsockname()[1]


def is_open(port):
    with closing(socket.socket()) as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def test_a_function_is_scored_by_the_local_model_on_its_own_spans(bench, judge_model):
    suite = table(
        "near | Say You have thirty days to send it back. | Returns are accepted for 30 days.",
        "far | Say You have ten days to send it back. | Returns are accepted for 30 days.",
        "faithful | Say Items can be returned within 30 days. | | Faithful | | policy",
        "invented | Use nothing | | Faithful",
        "crash | crash | x | Exact",
        "hang | hang | x | Exact | Info",
    )
    bench.write("---\nentrypoint: app:answer\n---\n", suite, app=CALLABLE)
    inventing = bench.script
    bench.script = lambda r: (
        Reply("Refunds are paid in cash at any store.") if "Use" in prompt_of(r) else inventing(r)
    )
    found = bench.json("eval", "a", "--timeout", "3", code=1)
    failed = dict.fromkeys(["far", "invented", "crash"], "failed")
    assert (
        outcomes(found) == {"near": "passed", "faithful": "passed", "hang": "unmeasured"} | failed
    )
    assert found["cases"][4]["candidate"]["reason"] == "KeyError: 'oops'"
    assert found["runs"][0]["judge"].startswith("local/")
    assert found["runs"][0]["cost_usd"] > 0
    assert not any("output_config" in request for request in bench.model.requests)
    down = {"ANTHROPIC_BASE_URL": f"http://127.0.0.1:{free_port()}"}
    assert (
        bench.json("eval", "a", "--case", "near", code=3, **down)["outcome"] == "could_not_measure"
    )


def test_the_pydantic_ai_example_in_python_and_behind_http(bench, judge_model):
    shutil.copytree(EXAMPLE, bench.folder, dirs_exist_ok=True)
    bench.script = shopkeeper
    in_python = bench.json("eval", "shop")
    port, collector = free_port(), free_port()
    file = bench.folder / ".agents/agents/shop-service.md"
    file.write_text(file.read_text().replace("8000", str(port)))
    service = subprocess.Popen(
        [sys.executable, "-m", "uvicorn", "shop_service:app", "--port", str(port)],
        cwd=bench.folder,
        env=os.environ | bench.env | {"JURAT_ENDPOINT": f"http://127.0.0.1:{collector}"},
    )
    try:
        eventually(lambda: is_open(port))
        over_http = bench.json("eval", "shop", "--agent", "shop-service", "--port", collector)
    finally:
        service.kill()
        service.wait()
    for found in (in_python, over_http):
        assert outcomes(found) == {"kettles": "passed", "lamps": "passed"}
        figures = {m["name"]: m["candidate"]["value"] for m in found["runs"][0]["metrics"]}
        assert (figures["steps"], figures["faithfulness"]) == (2, 1)
    assert in_python["runs"][0]["cost_usd"] == over_http["runs"][0]["cost_usd"] > 0


def test_an_endpoint_that_sends_no_spans_is_diffed_against_another_address(bench):
    async def respond(request):
        assert request.headers["traceparent"].startswith("00-e7a1")
        if request.path_params["which"] == "old":
            return JSONResponse({"output": (await request.json())["prompt"]})
        return PlainTextResponse(f"Bad token {request.headers['authorization']}", 500)

    app = Starlette(routes=[Route("/{which}", respond, methods=["POST"])])
    with bind("127.0.0.1", 0, "") as bound, Listener(app, bound):
        url = f"http://{address_of(bound)}"
        keys = f"url: {url}/new\nheaders:\n  Authorization: Bearer {{secrets:token}}"
        bench.write(f"---\n{keys}\n---\n", table("a | hi | hi | Exact", "b | hi | | | Info | look"))
        options = "diff", "a", "--port", "0", "--span-wait", "0", "--base"
        assert "JURAT_SECRET_TOKEN" in bench.jurat(*options, f"{url}/old", code=2).stderr
        assert "no change could show" in bench.jurat(*options, "1", code=2).stderr
        found = bench.json(*options, f"{url}/old", code=1, JURAT_SECRET_TOKEN="hunter22")
    assert outcomes(found) == {"a": "worse", "b": "unmeasured"}
    assert found["cases"][0]["candidate"]["reason"].endswith("500: Bad token Bearer [secret]")
    assert found["runs"][0]["cost_is_lower_bound"]


UNRULY = """
import os, sys, time
async def answer(prompt):
    if prompt == "exit":
        sys.exit(4)
    if prompt == "die":
        os._exit(9)
    if prompt == "block":
        time.sleep(600)
    return [{"type": "text", "text": prompt}]
"""


def test_an_agent_that_ends_or_blocks_its_process_fails_only_its_own_cases(bench):
    names = ["a", "exit", "b", "die", "c", "block", "d"]
    suite = table(*(f"{name} | {name} | {name} | Exact" for name in names))
    bench.write("---\nentrypoint: app:answer\n---\n", suite, app=UNRULY)
    found = bench.json("eval", "a", "--timeout", "1", code=3)
    unruly = {"exit": "failed", "die": "failed", "block": "unmeasured"}
    assert outcomes(found) == dict.fromkeys("abcd", "passed") | unruly
    assert "code 9" in found["cases"][3]["candidate"]["reason"]
