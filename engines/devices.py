"""Where torch models run."""


def best_device() -> str:
    """One of "cuda", "mps" and "cpu". It imports torch, so only workers call it."""
    import torch

    if torch.cuda.is_available():
        return "cuda"
    return "mps" if torch.backends.mps.is_available() else "cpu"
