"""The same agent behind HTTP, for `jurat eval shop --agent shop-service`.

uvicorn shop_service:app --port 8000
"""

from fastapi import FastAPI, Request
from opentelemetry import context, propagate
from shop_agent import agent

import jurat

jurat.configure()
app = FastAPI()


@app.post("/ask")
async def ask(request: Request) -> dict[str, str]:
    # With the caller's trace context, the agent's spans join the trial's trace.
    token = context.attach(propagate.extract(request.headers))
    try:
        result = await agent.run((await request.json())["prompt"])
    finally:
        context.detach(token)
    return {"answer": result.output}
