"""Asks Claude about an answer, in several requests if the evidence is long."""

from collections import Counter
from collections.abc import Mapping, Sequence
from decimal import Decimal
from hashlib import sha256

import anthropic

from jurat import claude
from jurat.defaults import CLAUDE_MODEL, DAILY_BUDGET_USD
from jurat.prices import PriceList
from jurat_judge.backend import Assessment, AssessmentError
from jurat_judge.claims import Statement
from jurat_judge.claude import protocol
from jurat_judge.claude.binding import bound, locate
from jurat_judge.claude.caller import Bill, Caller
from jurat_judge.claude.ledger import Ledger
from jurat_judge.claude.protocol import Ruling, Stretch
from jurat_judge.claude.sameness import sameness
from jurat_judge.sources import Source
from jurat_judge.verdicts import Sameness

# Rises with a change to the code that can change a verdict.
_RULES_VERSION = 1
_AROUND_A_QUOTE = 600
_OUTPUT_TOKENS_A_STATEMENT = 300


class ClaudeBackend:
    """Sends the answer and its evidence to Anthropic's API, and costs money."""

    # It has never been measured against the real API.
    error_rates = None

    def __init__(
        self,
        model: str = CLAUDE_MODEL,
        *,
        daily_budget_usd: float = DAILY_BUDGET_USD,
        concurrency: int = 4,
        ledger: Ledger | None = None,
        prices: PriceList | None = None,
        client: anthropic.Anthropic | None = None,
        chunk_characters: int = 240_000,
    ) -> None:
        digest = sha256(f"{protocol.TASK.prompt}{protocol.TASK.schema}".encode()).hexdigest()
        self.name = f"claude/{model}+{digest[:7]}/rules-{_RULES_VERSION}"
        self.concurrency = concurrency
        self._chunk_characters = chunk_characters
        self.caller = Caller(
            client or claude.connect_blocking(),
            model,
            prices or PriceList(),
            ledger or Ledger(),
            Decimal(str(daily_budget_usd)),
            concurrency,
        )

    def assess(self, statements: Sequence[Statement], sources: Sequence[Source]) -> Assessment:
        named, bill = {str(source.key): source for source in sources}, Bill()
        chunks = list(protocol.chunks(sources, self._chunk_characters))
        try:
            rulings = [r for chunk in chunks for r in self._rulings(chunk, statements, bill)]
            if len(chunks) > 1:
                # A claim may rest on two chunks, so what was quoted from each is read together.
                rulings = self._rulings(_around_quotes(rulings, named), statements, bill)
        except AssessmentError as error:
            error.cost_usd = float(bill.dollars)
            raise
        times = Counter(ruling.statement for ruling in rulings)
        single = {ruling.statement: ruling for ruling in rulings if times[ruling.statement] == 1}
        claims = [bound(s.text, single.get(n), named) for n, s in enumerate(statements, 1)]
        return Assessment(claims, float(bill.dollars))

    def compare(self, expected: str, answer: str, prompt: str) -> Sameness:
        bill = Bill()
        try:
            return sameness(self.caller, expected, answer, prompt, bill)
        except AssessmentError as error:
            return Sameness(None, str(error), float(bill.dollars))

    def _rulings(
        self, stretches: Sequence[Stretch], statements: Sequence[Statement], bill: Bill
    ) -> list[Ruling]:
        content = protocol.message(stretches, statements)
        room = _OUTPUT_TOKENS_A_STATEMENT * len(statements)
        return self.caller.ask(protocol.TASK, content, bill, room).rulings


def _around_quotes(rulings: Sequence[Ruling], sources: Mapping[str, Source]) -> list[Stretch]:
    located = [locate(citation, sources) for ruling in rulings for citation in ruling.quotes]
    if None in located:
        # The passage that was meant would go unread, and its claim would then seem absent.
        raise AssessmentError("Claude misquoted evidence that was too long to show it at once")
    stretches: list[Stretch] = []
    for quote in sorted(filter(None, located), key=lambda q: (str(q.evidence), q.start)):
        source = sources[str(quote.evidence)]
        start = max(quote.start - _AROUND_A_QUOTE, 0)
        end = min(quote.end + _AROUND_A_QUOTE, len(source.text))
        if stretches and stretches[-1].source is source and stretches[-1].end >= start:
            start, end = stretches[-1].start, max(end, stretches.pop().end)
        stretches.append(Stretch(source, start, end))
    return stretches
