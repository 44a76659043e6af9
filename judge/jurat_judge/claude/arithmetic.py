"""Redoes a sum exactly."""

import ast
import operator
import re
from collections.abc import Callable
from fractions import Fraction

_MOST_CHARACTERS = 600
_NUMBER = re.compile(r"\d{1,3}(?:,\d{3})+(?:\.\d+)?|\d+(?:\.\d+)?")
_OPERATIONS: dict[type[ast.AST], Callable[[Fraction, Fraction], Fraction]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
}


def numbers_in(text: str) -> list[Fraction]:
    return [
        Fraction(digits.replace(",", "")) for digits in _NUMBER.findall(text) if len(digits) < 40
    ]


def evaluate(expression: str) -> Fraction:
    """Raises ValueError unless it holds only numbers, `+ - * /` and brackets."""
    operands = iter(numbers_in(expression))

    def value(node: ast.AST) -> Fraction:
        match node:
            case ast.Name():
                return next(operands)
            case ast.UnaryOp(ast.USub(), operand):
                return -value(operand)
            case ast.BinOp(left, operation, right) if type(operation) in _OPERATIONS:
                return _OPERATIONS[type(operation)](value(left), value(right))
        raise ValueError(f"{expression} is not plain arithmetic")

    if len(expression) > _MOST_CHARACTERS or not re.fullmatch(r"[\d.,+*/() -]+", expression):
        raise ValueError(f"{expression[:80]} is not plain arithmetic")
    try:
        # The parser is shown no numbers, since it would read them as floats.
        return value(ast.parse(_NUMBER.sub("n ", expression).strip(), mode="eval").body)
    except (SyntaxError, ZeroDivisionError, StopIteration, RecursionError):
        raise ValueError(f"{expression} has no value") from None


def rounds_to(exact: Fraction, written: str) -> bool:
    """Whether `written` is `exact` to its own last decimal place. Signs are words in a claim."""
    found = _NUMBER.findall(written)
    if len(found) != 1 or not (numbers := numbers_in(written)):
        return False
    return abs(abs(exact) - numbers[0]) <= Fraction(1, 2 * 10 ** len(found[0].partition(".")[2]))
