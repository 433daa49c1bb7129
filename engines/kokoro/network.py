"""The whole of Kokoro, loaded on the best hardware here."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from engines.base import Samples
from engines.kernels.convolution import Hardware, best_cpu_dtype
from engines.kernels.memory import Allowance, return_free_pages
from engines.kokoro import files
from engines.kokoro.decoder import FRAME_SAMPLES, Decoder
from engines.kokoro.encoder import Encoder
from engines.kokoro.likeness import pitch, spectra
from engines.kokoro.likeness.stored import Likeness
from engines.kokoro.weights import Weights

# A hundred frames take about 33 MB to decode. The weights in bf16 leave room for more.
_FRAMES_IN_FLIGHT = {torch.float32: 880, torch.bfloat16: 1280}
_LONG_FRAMES = 300


def best_hardware(allow_bf16: bool) -> Hardware:
    if torch.cuda.is_available():
        return Hardware(torch.device("cuda"))
    return Hardware(torch.device("cpu"), best_cpu_dtype(allow_bf16))


@dataclass(frozen=True)
class Take:
    samples: Samples  # without the model's silence at either end
    skipped: int  # samples of silence dropped from the start
    edges: NDArray[np.int64]  # the sample at which each phoneme starts, then where the last one ends


class Network:
    def __init__(self, folder: Path, hardware: Hardware) -> None:
        self.device = hardware.device
        self.allowance = Allowance(_FRAMES_IN_FLIGHT[hardware.dtype])
        self.vocabulary = files.read_vocabulary(folder / files.TOKENIZER)
        files.check_model(folder / files.MODEL)
        with (folder / files.MODEL).open("rb") as file:
            weights = Weights(file)
            self.encoder = Encoder(weights, Hardware(hardware.device))
            self.decoder = Decoder(weights, hardware)
        return_free_pages()

    def tokens(self, phonemes: str) -> Tensor:
        return torch.tensor([0, *(self.vocabulary[char] for char in phonemes), 0], device=self.device)

    def style(self, styles: NDArray[np.float32], phonemes: str) -> tuple[Tensor, ...]:
        """The timbre and the prosody. A voice has a pair for each length of text."""
        return torch.tensor(styles[len(phonemes) - 1], device=self.device).chunk(2)

    @torch.inference_mode()
    def say(
        self,
        phonemes: str,
        styles: NDArray[np.float32],
        speed: float,
        seed: int,
        checkpoint: Callable[[], None],
        likeness: Likeness | None = None,
    ) -> Take:
        """`checkpoint` is called now and then, and may raise to stop the work."""
        timbre, prosody = self.style(styles, phonemes)
        score, adjustments = self.encoder(self.tokens(phonemes), prosody, speed), None
        if likeness:
            registers = likeness.blends_register, likeness.speakers_register
            score = replace(score, pitch=pitch.transposed(score.pitch, *registers))
            adjustments = {
                path: torch.tensor(each, device=self.device) for path, each in likeness.adjustments.items()
            }
        with self.allowance.taken(len(score.features)):
            samples = self.decoder(score, timbre, seed, checkpoint, adjustments).cpu().numpy()
            if len(score.features) > _LONG_FRAMES:
                return_free_pages()
        if likeness:
            samples = spectra.equalised(samples, likeness.equaliser)
        skipped = score.audible.start * FRAME_SAMPLES
        # Each phoneme is heard during the frames of the token before it.
        edges = np.append(0, score.durations[:-2].cumsum(0).cpu()) * FRAME_SAMPLES
        return Take(samples.clip(-1, 1), skipped, (edges - skipped).clip(0, len(samples)))
