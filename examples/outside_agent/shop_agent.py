"""A pydantic-ai agent, which `jurat eval shop` tests as it is.

pip install "pydantic-ai-slim[anthropic]"
jurat eval shop --workspace examples/outside_agent
"""

from pydantic_ai import Agent

# Its spans go to the tracer provider that Jurat sets up, and become the trial's cost and evidence.
Agent.instrument_all()

agent = Agent(
    "anthropic:claude-haiku-5-5",
    name="shop",
    instructions="You answer questions about stock. Look the item up first, and be brief.",
)


@agent.tool_plain
def check_stock(item: str) -> dict[str, object]:
    """Count how many of an item are in the warehouse."""
    return {"item": item, "units_in_stock": {"kettle": 41, "desk lamp": 12}.get(item, 0)}
