"""Makes one request of Claude: from the cache if it can, and otherwise within the day's budget."""

import threading
import time
from dataclasses import dataclass
from decimal import Decimal
from hashlib import sha256

import anthropic
from anthropic.types import Message
from pydantic import ValidationError

from jurat import claude
from jurat.errors import UnavailableError, UsageError
from jurat.figures import dollars
from jurat.prices import PriceList
from jurat.usage import Tokens, read_usage
from jurat_judge.backend import AssessmentError
from jurat_judge.claude.ledger import Ledger
from jurat_judge.claude.protocol import PROMPT, SCHEMA, Reply

# Thinking counts toward the limit too.
_OUTPUT_TOKENS = 4000
_OUTPUT_TOKENS_A_STATEMENT = 300
_MOST_OUTPUT_TOKENS = 64_000
_LEAST_BYTES_A_TOKEN = 2
_LOCKS = 256


@dataclass
class Bill:
    """What one answer has cost so far."""

    dollars: Decimal = Decimal(0)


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
        self._client = client
        self._model = model
        self._prices = prices
        self._ledger = ledger
        self._budget = daily_budget
        self._slots = threading.BoundedSemaphore(concurrency)
        # Equal requests take turns, so that the second finds the reply to the first.
        self._turns = [threading.Lock() for _ in range(_LOCKS)]
        self._cost(Tokens(1, 1))

    def ask(self, content: str, statements: int, bill: Bill) -> Reply:
        key = sha256(repr((self._model, PROMPT, SCHEMA, content)).encode()).hexdigest()
        with self._turns[int(key, 16) % _LOCKS], self._slots:
            if known := self._ledger.recall(key):
                return Reply.model_validate_json(known)
            room = _OUTPUT_TOKENS + _OUTPUT_TOKENS_A_STATEMENT * statements
            message = self._send(content, min(room, _MOST_OUTPUT_TOKENS), bill)
            if message.stop_reason == "max_tokens" and room < _MOST_OUTPUT_TOKENS:
                message = self._send(content, min(3 * room, _MOST_OUTPUT_TOKENS), bill)
            reply = _parsed(message)
            self._ledger.remember(key, reply.model_dump_json())
            return reply

    def _send(self, content: str, room: int, bill: Bill) -> Message:
        size = len(f"{PROMPT}{SCHEMA}{content}".encode())
        most = self._cost(Tokens(size // _LEAST_BYTES_A_TOKEN, room))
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
                system=PROMPT,
                messages=[{"role": "user", "content": content}],
                output_config={"format": {"type": "json_schema", "schema": SCHEMA}},
            ) as stream:
                for _ in stream:
                    # If the stream breaks off, its prompt is billed and its output is unknown.
                    usage = stream.current_message_snapshot.usage.to_dict()
                    cost = cost or self._cost(read_usage(usage))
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

    def _cost(self, tokens: Tokens) -> Decimal:
        cost = self._prices.cost(self._model, tokens, time.time_ns(), provider="anthropic")
        if cost is None:
            raise UsageError(
                f"{self._model} has no price, so no budget can hold it: check --claude-model,"
                " or add it to .agents/prices.yaml."
            )
        return cost


def _parsed(message: Message) -> Reply:
    if message.stop_reason == "refusal":
        raise AssessmentError("Claude refused to judge it")
    if message.stop_reason != "end_turn":
        raise AssessmentError(f"Claude's reply was cut short ({message.stop_reason})")
    try:
        return Reply.model_validate_json(
            "".join(b.text for b in message.content if b.type == "text")
        )
    except ValidationError:
        raise AssessmentError("Claude's reply was not in the form that was asked for") from None
