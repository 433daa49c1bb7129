import av
import numpy as np

from engines.base import Samples


def resampled(samples: Samples, sample_rate: int, wanted_rate: int) -> Samples:
    if sample_rate == wanted_rate or not len(samples):
        return samples
    frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(samples[None], np.float32), "flt", "mono")
    frame.sample_rate = sample_rate
    resampler = av.AudioResampler("flt", "mono", wanted_rate)
    parts = [part.to_ndarray()[0] for each in (frame, None) for part in resampler.resample(each)]
    return np.concatenate([np.zeros(0, np.float32), *parts])
