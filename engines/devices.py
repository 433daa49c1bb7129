"""Where torch models run."""


def best_device() -> str:
    """One of "cuda", "mps" and "cpu". It imports torch, so only workers call it."""
    import torch

    if torch.cuda.is_available():
        return "cuda"
    return "mps" if torch.backends.mps.is_available() else "cpu"


def gpu_memory() -> dict[str, float]:
    import torch

    return {
        "allocated_mib": round(torch.cuda.memory_allocated() / 2**20, 1),
        "reserved_mib": round(torch.cuda.memory_reserved() / 2**20, 1),
    }


def use_threads(count: int) -> None:
    """For the calling thread. Setting the count empties oneDNN's caches, even to the same value."""
    import torch

    if torch.get_num_threads() != count:
        torch.set_num_threads(count)
