"""The calculator, as a tool."""

from typing import Annotated

from engine.language import arithmetic
from engine.tools.tool import Caller


def calculate(_: Caller, expression: Annotated[str, "such as (17.5 * 3) / 2 or sqrt(2)"]) -> str:
    """Work out a sum exactly."""
    return arithmetic.calculate(expression)
