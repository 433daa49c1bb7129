"""The ONNX export, run whole by ONNX Runtime, as the reference for our own network."""

import numpy as np
import torch

from engines import espeak
from engines.kokoro import files, phonemes, voices
from engines.kokoro.decoder import SAMPLE_RATE


class Export:
    def __init__(self, folder):
        import onnxruntime  # here, to keep it out of measurements of memory

        self.folder = folder
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self.session = onnxruntime.InferenceSession(folder / files.MODEL, options)

    def say(self, tokens, style):
        inputs = {"input_ids": tokens[None], "style": style[None], "speed": np.ones(1, np.float32)}
        return self.session.run(None, inputs)[0][0]


def distance_from_export(network, export, text, voice):
    """Over what we keep: the silence that we trim would only flatter the mean."""
    said = espeak.joined(
        phonemes.read(text, voices.accent(voice, voices.find(voice).language), (), network.vocabulary)
    )
    styles = files.read_styles(export.folder / files.voice_file(voice))
    take = network.say(said, styles, speed=1, seed=0, checkpoint=lambda: None)
    reference = export.say(network.tokens(said).cpu().numpy(), styles[len(said) - 1])
    return log_mel_distance(take.samples, reference[take.skipped :][: len(take.samples)])


def log_mel_distance(samples, reference):
    """Mean difference in dB over 80 bands at equal RMS, down to 60 dB below the reference's peak."""
    ours, theirs = _log_mel(samples), _log_mel(reference)
    floor = theirs.max() - 60
    return (ours.clamp(min=floor) - theirs.clamp(min=floor)).abs().mean().item()


def _log_mel(samples):
    from transformers.audio_utils import mel_filter_bank

    bands = torch.tensor(
        mel_filter_bank(513, 80, 0, SAMPLE_RATE / 2, SAMPLE_RATE, "slaney", "slaney")
    ).float()
    levelled = torch.tensor(samples / np.sqrt(np.mean(samples**2)))
    power = torch.stft(levelled, 1024, 256, window=torch.hann_window(1024), return_complex=True).abs() ** 2
    return 10 * (bands.T @ power).log10()
