from pathlib import Path


def pairs(*tables):
    """Reads lines of "written => spoken"."""
    return [tuple(line.split(" => ")) for table in tables for line in table.strip().splitlines()]


def readings(name):
    """The pairs in readings/NAME.txt, where \\n stands for a line break. They are model-labelled."""
    table = Path(__file__).with_name("readings").joinpath(f"{name}.txt").read_text(encoding="utf-8")
    return [(written.replace("\\n", "\n"), spoken) for written, spoken in pairs(table)]
