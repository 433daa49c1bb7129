"""The kernels as they are generated for processors with narrower vectors than this one may have."""

import platform
import subprocess
import sys

import pytest

from tests.server import ROOT

AS_ANOTHER_PROCESSOR = """
import sys
from llvmlite import binding

here, wanted = binding.get_host_cpu_features(), sys.argv[1].split()
binding.get_host_cpu_features = lambda: type(here)({name: here.get(name, False) for name in wanted})
binding.get_host_cpu_name = lambda: ""

import torch
from engines.kernels.convolution import Hardware
from tests.engines import test_kokoro_parts as parts

torch.manual_seed(0)
hardware = Hardware(torch.device("cpu"))
parts.test_a_direct_convolution_matches_torch_forwards_and_backwards(hardware, 3, 250)
parts.test_the_fused_steps_match_the_separate_ones(hardware, 330)
parts.test_a_leaky_convolution_matches_the_separate_steps(hardware, 48, 7, 3, 250)
parts.test_a_leaky_convolution_matches_the_separate_steps(hardware, 64, 5, 2, 250)
parts.test_a_frame_counts_in_a_norm_as_often_as_its_share()
"""
FEATURES = ["sse2", "sse2 avx avx2 fma"] if platform.machine() == "x86_64" else ["neon"]


@pytest.mark.parametrize("features", FEATURES)
def test_the_kernels_are_right_with_fewer_features(features):
    subprocess.run([sys.executable, "-c", AS_ANOTHER_PROCESSOR, features], cwd=ROOT, check=True)
