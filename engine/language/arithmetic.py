"""A calculator. It walks a parsed expression and knows only arithmetic, so nothing in the text can run."""

import ast
import math
import operator
import re
import warnings
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from typing import Any

from engine.errors import InputError
from engine.language.numbers import figure, plain

Number = Fraction | float
MAX_LENGTH = 400
MAX_DIGITS = 1000
_N = r"(?:\d+(?:\.\d+)?|\.\d+|pi\b|\([^()]*\))"
_SPOKEN = [
    (r"(?<=\d),(?=\d{3}\b)|[$£€]", ""),
    (r"\b(?:per ?cent(?:age)?)\b", "%"),
    (r"(\d+(?:\.\d+)?)k\b", r"(\1 * 1000)"),
    (r"\b(\d+) (?:and )?(\d+/\d+)\b", r"(\1 + \2)"),
    (r"(divided by|over|÷| /|power of) (\d+/\d+)\b", r"\1 (\2)"),
    (rf"^% of ({_N}) is ({_N})$", r"\2 / \1 * 100"),
    (rf"^(?:split|share) ({_N}) (?:between|among|by) (\d+)(?: people| ways)?$", r"\1 / \2"),
    (rf"^({_N}) (less|more) than ({_N})$", lambda m: f"{m[3]} {'-' if m[2] == 'less' else '+'} {m[1]}"),
    (r"\b(\d+) (thirds|quarters|fifths) of\b", lambda m: f"{m[1]} / {'tqf'.index(m[2][0]) + 3} *"),
    (rf"({_N}) ?% off(?: of)? ({_N})", r"(\2 * (1 - \1 / 100))"),
    (rf"({_N}) ?% (?:of|tip on) ({_N})", r"(\1 / 100 * \2)"),
    (rf"^({_N}) ?(\+|-|plus|minus) ?({_N}) ?%$", r"\1 * (1 \2 \3 / 100)"),
    (r"(?<=[\d)]) ?%(?! ?[\d(])", " / 100"),
    (rf"(?:the )?(?:square root of|sqrt(?: of)? |√) ?(-?{_N})", r"sqrt(\1)"),
    (rf"(?:the )?cube root of (-?{_N})", r"cbrt(\1)"),
    (rf"(?:the )?factorial of ({_N})|({_N})(?: factorial|!)", r"factorial(\1\2)"),
    (
        rf"(?:the sum of|add(?: up)?) ({_N}(?:(?:,? " r"and |, | " r"to | plus " rf"){_N})+)",
        lambda m: "(" + re.sub(",? and |, | to ", " + ", m[1]) + ")",
    ),
    (
        r"(?:the )?(?:average|mean) of " rf"({_N}(?:(?:,? and |, " rf"){_N})+)",
        lambda m: f"mean({re.sub(',? and ', ', ', m[1])})",
    ),
    (rf"(?:the product of|multiply) ({_N}) (?:and|by|with) ({_N})", r"(\1 * \2)"),
    (rf"(?:subtract|take) ({_N}) (?:away )?from ({_N})", r"(\2 - \1)"),
    (rf"divide ({_N}) (?:by|into) ({_N})", r"(\1 / \2)"),
    (r"\bhalf of\b", "1 / 2 *"),
    (r"\b(?:a|1) (?:quarter|4th) of\b", "1 / 4 *"),
    (r"\b(?:a|1) 3rd of\b", "1 / 3 *"),
    (r"(?<=\d)(/\d+) of\b", r"\1 *"),
    (r"\b(?:double|twice)\b", "2 *"),
    (r"(?:raised )?to the power of|\^", "**"),
    (r"to the (\d+)(?:st|nd|rd|th)(?: power)?", r"** \1"),
    (r" ?(?:squared|²)", " ** 2"),
    (r" ?(?:cubed|³)", " ** 3"),
    (r"\b(?:times|multiplied by)\b|[×·]|(?<=[\d)]) ?x ?(?=[\d(.-])", " * "),
    (r"\b(?:divided by|over)\b|÷", "/"),
    (r"\bplus\b", "+"),
    (r"\b(?:minus|negative|take away)\b", "-"),
    (r"\bmod(?:ulo)?\b", "%"),
    (r"(?<=\d) point (?=\d)", "."),
    ("π", "pi"),
    (r"\b(\d+(?:\.\d+)?) ?(?=\(|pi\b)|(\)) ?(?=[\d(])", r"\1\2 * "),
    (r"(?<![\w.])0+(?=\d)", ""),
]


def _power(base: Any, exponent: Any) -> Any:
    exact = Fraction(base)
    if abs(exponent) * math.log10(max(abs(exact.numerator), exact.denominator)) <= MAX_DIGITS:
        return base**exponent
    return float(base) ** float(exponent)


def _factorial(value: Number) -> Number:
    if value != int(value):
        raise ValueError
    if value > MAX_DIGITS:
        raise OverflowError
    return Fraction(math.factorial(int(value)))


_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: _power,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{name: getattr(math, name) for name in ("sqrt", "cbrt", "exp", "log2", "log10", "floor", "ceil")},
    **{name: getattr(math, name) for name in ("asin", "acos", "atan", "radians", "degrees")},
    **{name: (lambda x, name=name: round(getattr(math, name)(x), 14)) for name in ("sin", "cos", "tan")},
    "ln": math.log,
    "log": lambda value, base=10: math.log(value, base),
    "abs": abs,
    "min": min,
    "max": max,
    "mean": lambda *values: sum(values) / len(values),
    "round": lambda value, places=0: round(value, max(min(int(places), 30), -30)),
    "factorial": _factorial,
}
_CONSTANTS = {"pi": math.pi, "e": math.e}


class NotASumError(InputError):
    """The text is something other than arithmetic."""


def in_symbols(text: str) -> str:
    expression = plain(text).text.strip()
    for pattern, replacement in _SPOKEN:
        expression = re.sub(pattern, replacement, expression)  # type: ignore[call-overload]
    return " ".join(expression.split())


def calculate(text: str) -> str:
    """The value of a sum in symbols or in English. It is exact, unless it begins with "about"."""
    if len(text) > MAX_LENGTH:
        raise NotASumError(f"A sum can have at most {MAX_LENGTH} characters.")
    expression = in_symbols(text)
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(expression.strip(), mode="eval").body
        _check(tree)
        value = _value(tree, lost := list[ast.expr]())
        shown = figure(value)
    except (SyntaxError, TypeError, RecursionError, MemoryError):
        raise NotASumError(
            "That is not a sum. Use numbers, + - * / ** % and functions such as sqrt."
        ) from None
    except ZeroDivisionError:
        raise InputError("That divides by zero, so it has no answer.") from None
    except OverflowError:
        raise InputError("That number is too big for me to work out.") from None
    except ValueError:
        raise InputError("That has no answer among the real numbers.") from None
    exact = Fraction(shown.replace(",", "")) == Fraction(str(value)) and not lost
    return shown if exact and _read_exactly(expression) else f"about {shown}"


def _read_exactly(expression: str) -> bool:
    """Python reads a decimal as a float, which has neither endless digits nor an endless range."""
    decimals = re.findall(r"(?<![\w.])(?:\d*\.\d+(?:e[-+]?\d{1,6})?|\d+e[-+]?\d{1,6})", expression)
    return all(Decimal(each) == Decimal(repr(float(each))) for each in decimals)


def _check(tree: ast.expr) -> None:
    """All of it, before any of it is worked out, so that "1/0 of my cake" is not a sum at all."""
    allowed = (ast.BinOp, ast.UnaryOp, ast.Call, ast.Load, *_OPERATORS)
    for node in ast.walk(tree):
        number = isinstance(node, ast.Constant) and type(node.value) in (int, float)
        name = isinstance(node, ast.Name) and (node.id in _CONSTANTS or node.id in _FUNCTIONS)
        if not (number or name or isinstance(node, allowed)):
            raise SyntaxError


def _value(node: ast.expr, lost: list[ast.expr]) -> Number:
    """`lost` gains each step that is too small or too large for a float to hold exactly."""
    given: list[Number] = []
    match node:
        case ast.Constant(value=int(number) | float(number)):
            value = Fraction(repr(number)) if abs(number) != math.inf else number
        case ast.Name(id=name) if name in _CONSTANTS:
            value = _CONSTANTS[name]
        case ast.UnaryOp(op=sign, operand=operand):
            value = _OPERATORS[type(sign)](_value(operand, lost))
        case ast.BinOp(left=left, op=sign, right=right):
            given = [_value(left, lost), _value(right, lost)]
            value = _OPERATORS[type(sign)](*given)
        case ast.Call(func=ast.Name(id=name), args=[_, *_] as arguments) if name in _FUNCTIONS:
            given = [_value(each, lost) for each in arguments]
            value = _FUNCTIONS[name](*given)
        case _:
            raise SyntaxError
    if isinstance(value, complex):
        raise ValueError
    if not isinstance(value, float):
        exact = Fraction(value)
        if max(abs(exact.numerator), exact.denominator) < 10**MAX_DIGITS:
            return exact
        lost.append(node)
        return float(exact)
    if math.isinf(value):
        raise OverflowError
    lost += [node] * _loses_digits(node, given, value)
    return value


def _loses_digits(node: ast.expr, given: list[Number], value: float) -> bool:
    if abs(value) >= 2**53 or any(not -(2**53) < each < 2**53 for each in given):
        return True
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add | ast.Sub):
        return all(given) and abs(value) in map(abs, given)
    never_zero = isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mult | ast.Div | ast.Pow)
    never_zero = never_zero or (isinstance(node, ast.Call) and ast.unparse(node.func) == "exp")
    return never_zero and all(given) and not value
