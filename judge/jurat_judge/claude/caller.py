"""Makes one request of Claude: from the cache if it can, and otherwise within the day's budget."""

import threading
import time
from dataclasses import dataclass
from decimal import Decimal
from hashlib import sha256
from typing import Generic, TypeVar

import anthropic
from anthropic.types import Message
from pydantic import BaseModel, ValidationError

from jurat import claude
from jurat.errors import UnavailableError, UsageError
from jurat.figures import dollars
from jurat.prices import PriceList
from jurat.usage import Tokens, read_usage
from jurat_judge.backend import AssessmentError, Quotation
from jurat_judge.claude.ledger import Ledger

Reply = TypeVar("Reply", bound=BaseModel)

# Thinking counts toward the limit too.
_OUTPUT_TOKENS = 4000
_MOST_OUTPUT_TOKENS = 64_000
_LEAST_BYTES_A_TOKEN = 2
_USUAL_CHARACTERS_A_TOKEN = 4
_LOCKS = 256
_RETRIES = 4


@dataclass
class Bill:
    """What one answer has cost so far."""

    dollars: Decimal = Decimal(0)


class Task(Generic[Reply]):
    """A system prompt, and the form that the reply must take."""

    def __init__(self, prompt: str, form: type[Reply]) -> None:
        self.prompt = prompt
        self.form = form
        self.schema = anthropic.transform_schema(form)


class Caller:
    def __init__(
        self,
        client: anthropic.Anthropic,
        model: str,
        prices: PriceList,
        ledger: Ledger,
        daily_budget: Decimal,
        concurrency: int,
    ) -> None:
        self._client = client.with_options(max_retries=_RETRIES)
        self._model = model
        self._prices = prices
        self._ledger = ledger
        self._budget = daily_budget
        self._slots = threading.BoundedSemaphore(concurrency)
        # Equal requests take turns, so that the second finds the reply to the first.
        self._turns = [threading.Lock() for _ in range(_LOCKS)]
        self._cost(Tokens(1, 1))

    def ask(self, task: Task[Reply], content: str, bill: Bill, more_tokens: int = 0) -> Reply:
        """`more_tokens` is room for a reply that is longer than a few lines."""
        key = sha256(repr((self._model, task.prompt, task.schema, content)).encode()).hexdigest()
        with self._turns[int(key, 16) % _LOCKS], self._slots:
            if known := self._ledger.recall(key):
                return task.form.model_validate_json(known)
            for room in _rooms(more_tokens):
                message = self._send(task, content, room, bill)
                if message.stop_reason != "max_tokens":
                    break
            reply = _parsed(message, task.form)
            self._ledger.remember(key, reply.model_dump_json())
            return reply

    def estimate(self, task: Task[Reply], content: str, more_tokens: int) -> Quotation:
        characters = len(f"{task.prompt}{task.schema}{content}")
        likely = self._cost(Tokens(characters // _USUAL_CHARACTERS_A_TOKEN, more_tokens))
        most = sum(self._most(task, content, room) for room in _rooms(more_tokens))
        return Quotation(self._model, float(likely), float(most))

    def _send(self, task: Task[Reply], content: str, room: int, bill: Bill) -> Message:
        most = self._most(task, content, room)
        day = self._ledger.reserve(most, self._budget)
        if day is None:
            raise AssessmentError(
                f"the request could cost {dollars(float(most))}, and that much is not left of the"
                f" day's {dollars(float(self._budget))}: raise --judge-budget, or wait a day",
                worth_retrying=True,
            )
        cost = Decimal(0)
        try:
            with self._client.messages.stream(
                model=self._model,
                max_tokens=room,
                system=task.prompt,
                messages=[{"role": "user", "content": content}],
                output_config={"format": {"type": "json_schema", "schema": task.schema}},
            ) as stream:
                for _ in stream:
                    # If the stream breaks off, its prompt is billed and its output is unknown.
                    usage = stream.current_message_snapshot.usage
                    cost = cost or self._cost(read_usage(usage.to_dict()))
                message = stream.get_final_message()
            cost = self._cost(read_usage(message.usage.to_dict()))
            return message
        except Exception as error:
            explained = claude.explained(error, self._model, "--claude-model")
            if isinstance(explained, UsageError):
                raise explained from None
            passing = isinstance(explained, UnavailableError)
            raise AssessmentError(str(explained), worth_retrying=passing) from None
        finally:
            self._ledger.settle(day, most, cost)
            bill.dollars += cost

    def _most(self, task: Task[Reply], content: str, room: int) -> Decimal:
        size = len(f"{task.prompt}{task.schema}{content}".encode())
        return self._cost(Tokens(size // _LEAST_BYTES_A_TOKEN, room))

    def _cost(self, tokens: Tokens) -> Decimal:
        cost = self._prices.cost(self._model, tokens, time.time_ns(), provider="anthropic")
        if cost is None:
            raise UsageError(
                f"{self._model} has no price, so no budget can hold it: check --claude-model,"
                " or add it to .agents/prices.yaml."
            )
        return cost


def _rooms(more_tokens: int) -> list[int]:
    """A reply that is cut short is asked for once more, with three times the room."""
    room = _OUTPUT_TOKENS + more_tokens
    return sorted({min(times * room, _MOST_OUTPUT_TOKENS) for times in (1, 3)})


def _parsed(message: Message, form: type[Reply]) -> Reply:
    if message.stop_reason == "refusal":
        raise AssessmentError("Claude refused to reply")
    if message.stop_reason != "end_turn":
        raise AssessmentError(f"Claude's reply was cut short ({message.stop_reason})")
    try:
        return form.model_validate_json(
            "".join(b.text for b in message.content if b.type == "text")
        )
    except ValidationError:
        raise AssessmentError("Claude's reply was not in the form that was asked for") from None
