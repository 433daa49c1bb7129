def pairs(*tables):
    """Reads lines of "written => spoken"."""
    return [tuple(line.split(" => ")) for table in tables for line in table.strip().splitlines()]
