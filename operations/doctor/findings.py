from dataclasses import dataclass


@dataclass(frozen=True)
class Finding:
    problem: str
    fix: str
