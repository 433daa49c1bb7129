"""Speech from Piper, in files as people's programs write them."""

import io
from functools import cache

import av
import numpy as np

from tests.engines import piper_voices
from voices.references.decoding import RATE

SENTENCE = "Nobody expected that such a small machine could read an entire book."
FORMATS = {  # extension: muxer, codec, sample rate, MIME type
    "wav": ("wav", "pcm_s16le", 44100, "audio/wav"),
    "mp3": ("mp3", "libmp3lame", 44100, "audio/mpeg"),
    "m4a": ("ipod", "aac", 48000, "audio/mp4"),
    "aac": ("adts", "aac", 32000, "audio/aac"),
    "flac": ("flac", "flac", 96000, "audio/flac"),
    "ogg": ("ogg", "vorbis", 44100, "audio/ogg"),
    "opus": ("ogg", "libopus", 48000, "audio/ogg"),
    "webm": ("webm", "libopus", 48000, "audio/webm"),
}


def _frame(channels, rate):
    interleaved = np.ascontiguousarray(channels.T, np.float32).reshape(1, -1)
    frame = av.AudioFrame.from_ndarray(interleaved, "flt", f"{len(channels)}c")
    frame.sample_rate, frame.pts = rate, 0
    return frame


@cache
def speech(text=SENTENCE):
    resampler = av.AudioResampler("flt", "mono", RATE)
    frames = [_frame(piper_voices.samples(text)[None], 22050), None]
    return 0.7 * np.concatenate(
        [out.to_ndarray()[0] for frame in frames for out in resampler.resample(frame)]
    )


def tone(seconds, hertz=220):
    return (0.3 * np.sin(2 * np.pi * hertz * np.arange(round(seconds * RATE)) / RATE)).astype(np.float32)


def silence(seconds):
    return np.zeros(round(seconds * RATE), np.float32)


def encode(samples, extension="wav", *, codec=None, rate=None, options=None, picture=None):
    """`samples` is one channel or a list of them. `picture` names the codec of a video track or cover."""
    muxer, usual_codec, usual_rate, _ = FORMATS[extension]
    channels, file = np.atleast_2d(samples), io.BytesIO()
    if extension == "ogg":  # FFmpeg's own Vorbis encoder writes only stereo
        channels = np.broadcast_to(channels, (2, channels.shape[1]))
    if picture == "libx264":
        muxer = "mp4"
    with av.open(file, "w", muxer, options=options) as container:
        video = picture and container.add_stream(picture, 1, width=64, height=64)
        audio = container.add_stream(
            codec or usual_codec, rate or usual_rate, {"strict": "experimental"}, layout=f"{len(channels)}c"
        )
        if picture == "png":
            video.pix_fmt, video.disposition = "rgb24", av.stream.Disposition.attached_pic
        if video:
            image = av.VideoFrame.from_ndarray(np.zeros((64, 64, 3), np.uint8), "rgb24")
            container.mux([*video.encode(image), *video.encode(None)])
        container.mux([*audio.encode(_frame(channels, RATE)), *audio.encode(None)])
    return file.getvalue()
