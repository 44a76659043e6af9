"""The kinds of record that generated scenes are about. "|" separates wordings."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Measure:
    key: str
    # "{n}" is the record's name, and "{v}" the figure.
    phrases: str
    form: str
    # The words for least, most, less and more.
    ranks: str
    top: int


@dataclass(frozen=True)
class Topic:
    noun: str
    measures: tuple[Measure, ...]
    # Each state's code, and the words that mean it.
    states: dict[str, str]
    event: tuple[str, str]


_PRICE = "is the cheapest|is the most expensive|is cheaper than|costs more than"
TOPICS = (
    Topic(
        "invoice",
        (
            Measure(
                "amount",
                "{n} is for {v}|{n} comes to {v}",
                "${}",
                "is the smallest|is the largest|is smaller than|is bigger than",
                4000,
            ),
        ),
        {"paid": "paid|settled", "overdue": "overdue|past due", "void": "voided|cancelled"},
        ("due", "{n} is due on {v}"),
    ),
    Topic(
        "host",
        (
            Measure(
                "cpu_pct",
                "{n} is at {v} CPU|CPU use on {n} is {v}",
                "{}%",
                "is the least loaded|is the busiest|is less loaded than|is busier than",
                99,
            ),
            Measure(
                "errors",
                "{n} logged {v}|there were {v} on {n}",
                "{} errors",
                "has the fewest errors|has the most errors"
                "|has fewer errors than|has more errors than",
                300,
            ),
        ),
        {"up": "up|running", "down": "down|offline", "draining": "draining|being drained"},
        ("last_reboot", "{n} was last restarted on {v}"),
    ),
    Topic(
        "flight",
        (
            Measure("fare", "{n} costs {v}|the fare on {n} is {v}", "€{}", _PRICE, 700),
            Measure(
                "minutes",
                "{n} takes {v}",
                "{} minutes",
                "is the quickest|is the slowest|is faster than|takes longer than",
                400,
            ),
        ),
        {
            "on_time": "on time|running to schedule",
            "delayed": "delayed|running late",
            "cancelled": "cancelled|called off",
        },
        ("departs", "{n} leaves on {v}"),
    ),
    Topic(
        "product",
        (
            Measure("price", "{n} sells for {v}|{n} is priced at {v}", "£{}", _PRICE, 250),
            Measure(
                "stock",
                "{n} has {v} left|we hold {v} of {n}",
                "{} units",
                "has the least stock|is the best stocked|has less stock than|has more stock than",
                500,
            ),
        ),
        {
            "active": "on sale|active",
            "discontinued": "discontinued|no longer sold",
            "preorder": "on pre-order|open for pre-orders",
        },
        ("restock", "{n} is restocked on {v}"),
    ),
    Topic(
        "job",
        (
            Measure(
                "duration_s",
                "{n} ran for {v}|{n} took {v}",
                "{} seconds",
                "was the fastest|took the longest|was quicker than|ran longer than",
                900,
            ),
        ),
        {
            "success": "green|passing",
            "failed": "failing|red",
            "queued": "queued|still waiting to run",
        },
        ("created", "{n} was created on {v}"),
    ),
    Topic(
        "branch",
        (
            Measure(
                "revenue",
                "{n} brought in {v}|revenue at {n} was {v}",
                "${}",
                "earned the least|led on revenue|earned less than|outsold",
                90000,
            ),
            Measure(
                "staff",
                "{n} employs {v}",
                "{} people",
                "has the smallest team|has the most staff|has fewer staff than"
                "|employs more people than",
                80,
            ),
        ),
        {"open": "open|trading", "closed": "closed|shut", "refit": "being refitted|under refit"},
        ("audited", "{n} was audited on {v}"),
    ),
    Topic(
        "ticket",
        (
            Measure(
                "age_days",
                "{n} has been open for {v}|{n} is {v} old",
                "{} days",
                "is the newest|is the oldest|is newer than|is older than",
                90,
            ),
        ),
        {
            "resolved": "resolved|fixed",
            "escalated": "escalated|with the escalation team",
            "pending": "pending|still waiting",
        },
        ("updated", "{n} was last updated on {v}"),
    ),
    Topic(
        "parcel",
        (
            Measure(
                "weight_kg",
                "{n} weighs {v}",
                "{} kg",
                "is the lightest|is the heaviest|is lighter than|weighs more than",
                60,
            ),
            Measure(
                "postage",
                "postage for {n} is {v}",
                "€{}",
                "is the cheapest to send|costs the most to send"
                "|is cheaper to send than|costs more to send than",
                90,
            ),
        ),
        {
            "delivered": "delivered|already with its recipient",
            "in_transit": "in transit|on its way",
            "held": "on hold|being held",
        },
        ("shipped_on", "{n} was sent on {v}"),
    ),
    Topic(
        "course",
        (
            Measure(
                "enrolled",
                "{n} has {v}|{v} signed up for {n}",
                "{} students",
                "is the least popular|is the most popular"
                "|has fewer students than|drew more students than",
                200,
            ),
            Measure("fee", "the fee for {n} is {v}", "£{}", _PRICE, 900),
        ),
        {
            "open": "open for booking|taking bookings",
            "full": "full|fully booked",
            "postponed": "postponed|put back",
        },
        ("starts", "{n} begins on {v}"),
    ),
)
