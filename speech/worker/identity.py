import os
import socket
from functools import cache

from system.tokens import new_id


@cache
def worker_name() -> str:
    """Called before the cluster forks, so that all its processes share the name."""
    return f"{socket.gethostname()[:150]}-{os.getpid()}-{new_id()[:6]}"
