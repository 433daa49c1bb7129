"""Kokoro's convolutions as machine code, generated for this processor when the model loads."""
