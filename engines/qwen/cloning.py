"""What a Base checkpoint takes from a reference: who is speaking and, with a transcript, the codes."""

from types import SimpleNamespace
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor
from transformers.audio_utils import mel_filter_bank
from transformers.models.mimi import modeling_mimi as mimi
from transformers.models.mimi.configuration_mimi import MimiEncoderConfig
from transformers.models.qwen2_5_omni.modeling_qwen2_5_omni import ECAPA_TimeDelayNet

from engines.base import Reference, Unsupported
from engines.qwen.checkpoints import LONGEST_REFERENCE_SECONDS
from engines.qwen.weights import Config, Weights
from engines.resampling import resampled

_SAMPLE_RATE = 24000
_SHORTEST_SECONDS = 0.1
_FFT, _HOP = 1024, 256
# The real configs state only `enc_dim`.
_SPEAKER_DEFAULTS = {
    "mel_dim": 128,
    "enc_channels": [512, 512, 512, 512, 1536],
    "enc_kernel_sizes": [5, 3, 3, 3, 1],
    "enc_dilations": [1, 2, 3, 4, 1],
    "enc_attention_channels": 128,
    "enc_res2net_scale": 8,
    "enc_se_channels": 128,
}


class ReferenceEncoder:
    def __init__(self, weights: Weights, config: Config, codec_weights: Weights, codec: Config) -> None:
        self._device = weights.device
        speaker: Any = SimpleNamespace(**{**_SPEAKER_DEFAULTS, **config["speaker_encoder_config"]})
        self._speaker = weights.fill(ECAPA_TimeDelayNet(speaker), lambda key: f"speaker_encoder.{key}")
        bank = mel_filter_bank(_FFT // 2 + 1, speaker.mel_dim, 0, 12000, _SAMPLE_RATE, "slaney", "slaney")
        self._mel_bank = torch.from_numpy(bank).float()

        # The official package ignores the configured window and attends to the whole reference.
        encoder = MimiEncoderConfig(**{**codec["encoder_config"], "sliding_window": 1 << 20})
        encoder._attn_implementation = "sdpa"
        self._encoder = codec_weights.fill(
            mimi.MimiEncoderModel(encoder), lambda key: f"encoder.{key.replace('encoder_seanet', 'encoder')}"
        )
        self._quantizer = codec_weights.fill(
            mimi.MimiSplitResidualVectorQuantizer(encoder), lambda key: f"encoder.quantizer.{key}"
        )
        self._codes_per_frame = codec["encoder_valid_num_quantizers"]

    def encode(self, reference: Reference) -> tuple[Tensor, Tensor | None]:
        """The speaker's embedding, and (time, code) frames if the reference has a transcript."""
        seconds = len(reference.samples) / reference.sample_rate
        if not _SHORTEST_SECONDS <= seconds <= LONGEST_REFERENCE_SECONDS:
            raise Unsupported(
                f"The reference lasts {seconds:.2f} s. Qwen3-TTS takes {_SHORTEST_SECONDS} to "
                f"{LONGEST_REFERENCE_SECONDS} s."
            )
        sound = torch.tensor(
            resampled(reference.samples, reference.sample_rate, _SAMPLE_RATE), dtype=torch.float32
        )
        if not reference.transcript.strip():
            return self._identity(sound), None
        # The take continues the reference. Without a pause, the reference's last sound leaks into it.
        sound = F.pad(sound, (0, _SAMPLE_RATE // 2))
        latents = self._encoder(sound[None, None].to(self._device)).latents
        return self._identity(sound), self._quantizer.encode(latents, self._codes_per_frame)[:, 0].T

    def _identity(self, sound: Tensor) -> Tensor:
        padded = F.pad(sound[None], ((_FFT - _HOP) // 2,) * 2, "reflect")
        window = torch.hann_window(_FFT)
        spectrum = torch.stft(padded, _FFT, _HOP, window=window, center=False, return_complex=True)
        mel = (spectrum.abs().square() + 1e-9).sqrt().mT @ self._mel_bank
        return self._speaker(mel.clamp(min=1e-5).log().to(self._device))[0]
