"""A tool-using app on the anthropic SDK, traced by Jurat. Needs ANTHROPIC_API_KEY."""

import json
from typing import Any

import anthropic

import jurat

jurat.configure(service="shop")
client = anthropic.Anthropic()

TOOLS: list[Any] = [
    {
        "name": "find_order",
        "description": "Look up an order by its number.",
        "input_schema": {"type": "object", "properties": {"order_id": {"type": "string"}}},
    }
]


@jurat.tool
def find_order(order_id: object) -> dict[str, object]:
    return {"order": order_id, "status": "packed", "shelf": "nine"}


@jurat.agent("order-helper", version="1")
def answer(question: str) -> str:
    messages: list[Any] = [{"role": "user", "content": question}]
    for _ in range(5):
        reply = client.messages.create(
            model="claude-sonnet-5-6", max_tokens=1024, tools=TOOLS, messages=messages
        )
        results = [
            {
                "type": "tool_result",
                "tool_use_id": b.id,
                "content": json.dumps(find_order(**b.input)),
            }
            for b in reply.content
            if b.type == "tool_use"
        ]
        if not results:
            return "".join(block.text for block in reply.content if block.type == "text")
        messages.append({"role": "assistant", "content": reply.content})
        messages.append({"role": "user", "content": results})
    raise RuntimeError("no answer after five steps")


with jurat.session("chat-1", user="account-1175"):
    print(answer("Where is order A-104?"))
