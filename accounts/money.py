"""Credit is counted in whole millionths of a dollar, and shown as decimal strings."""

from decimal import Decimal

from system.errors import invalid

MICROS_PER_USD = 1_000_000
MAX_USD = 1_000_000_000


def usd(micros: int) -> str:
    return f"{Decimal(micros) / MICROS_PER_USD:.6f}"


def to_micros(amount: str | Decimal) -> int:
    try:
        micros = Decimal(amount) * MICROS_PER_USD
        if abs(micros) <= MAX_USD * MICROS_PER_USD and micros == int(micros):
            return int(micros)
    except ArithmeticError:
        pass
    raise invalid(
        f"Give an amount of dollars such as 12.50, with at most six decimals and up to {MAX_USD:,}."
    )
