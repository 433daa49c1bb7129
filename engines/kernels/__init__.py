"""Convolutions for Kokoro and Piper, as machine code that is generated for this processor when a model loads."""
