import threading

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from hypothesis import given, settings
from hypothesis import strategies as st

from engines.kernels import leaky, program
from engines.kernels.convolution import Hardware, LibraryConv
from engines.kernels.memory import Allowance
from engines.kokoro import phonemes, silence
from engines.kokoro.layers import Style, mean_powers
from engines.kokoro.network import best_hardware

CPU = torch.device("cpu")
TOLERANCE = {torch.float32: 1e-5, torch.bfloat16: 1e-2}


@pytest.fixture(params=[torch.float32, *[torch.bfloat16] * program.bf16_is_quicker()], ids=str)
def hardware(request):
    torch.manual_seed(0)
    return Hardware(CPU, request.param)


def error(actual, expected):
    return (actual - expected).norm() / expected.norm()


def assert_matches_torch(conv, weight, bias, dilation, length, tolerance):
    x = torch.randn(length, weight.shape[1], requires_grad=True)
    padding = weight.shape[2] // 2 * dilation
    expected = F.conv1d(x.T, weight, bias, padding=padding, dilation=dilation).T[:length]
    actual, mix = conv(x), torch.randn_like(expected)
    assert error(actual, expected) < tolerance
    assert error(*(torch.autograd.grad((y * mix).sum(), x)[0] for y in (actual, expected))) < tolerance


@pytest.mark.parametrize(("taps", "length"), [(1, 1), (2, 241), (3, 7), (5, 500)])
def test_a_direct_convolution_matches_torch_forwards_and_backwards(hardware, taps, length):
    weight, bias = torch.randn(70, 35, taps), torch.randn(70)
    assert_matches_torch(hardware.conv(weight, bias), weight, bias, 1, length, TOLERANCE[hardware.dtype])


@pytest.mark.parametrize(("taps", "dilation", "length"), [(3, 1, 1), (3, 5, 4099), (7, 3, 50), (7, 1, 2000)])
def test_a_fast_convolution_matches_torch_forwards_and_backwards(hardware, taps, dilation, length):
    weight, bias = torch.randn(70, 35, taps), torch.randn(70)
    conv = hardware.conv(weight, bias, dilation=dilation, long=True)
    assert_matches_torch(conv, weight, bias, dilation, length, TOLERANCE[hardware.dtype])


@pytest.mark.parametrize(("taps", "dilation"), [(2, 1), (11, 5)])
def test_the_convolution_for_a_gpu_matches_torch_forwards_and_backwards(taps, dilation):
    torch.manual_seed(0)
    weight, bias = torch.randn(6, 8, taps), torch.randn(6)
    assert_matches_torch(LibraryConv(weight[:, :, None], bias, dilation), weight, bias, dilation, 301, 1e-5)


@pytest.mark.parametrize("length", [2, 330, 2501])
def test_the_fused_steps_match_the_separate_ones(hardware, length):
    weight, bias, (scale, shift) = torch.randn(64, 64, 11) / 30, torch.randn(64), torch.randn(2, 64) * 5
    (x, plus), shares = torch.randn(2, length, 64), torch.rand(length)
    normed = x * scale + shift
    expected = F.conv1d((normed + normed.sin() ** 2).T, weight, bias, padding="same", dilation=3).T + plus
    conv = hardware.conv(weight, bias, dilation=3, long=True)
    guarded = torch.cat([torch.ones(1, 64), plus, torch.ones(1, 64)])
    y, sums = conv.fused(x, snake=(scale, shift), plus=guarded[1:-1], shares=shares, out=guarded[1:-1])
    assert error(y, expected) < TOLERANCE[hardware.dtype]
    assert error(sums, torch.stack([shares @ y, shares @ y**2])) < 1e-5
    assert (guarded[[0, -1]] == 1).all()


@pytest.mark.parametrize(
    ("channels", "taps", "dilation", "length"),
    [(16, 3, 1, 1), (32, 7, 12, 193), (48, 2, 1, 500), (64, 5, 6, 2000), (128, 11, 5, 7)],
)
def test_a_leaky_convolution_matches_the_separate_steps(hardware, channels, taps, dilation, length):
    weight, bias = torch.randn(channels, channels, taps), torch.randn(channels)
    x, plus = torch.randn(2, length, channels)
    padding = taps // 2 * dilation
    expected = F.conv1d(F.leaky_relu(x, 0.1).T, weight, bias, padding=padding, dilation=dilation).T[:length]
    conv = leaky.prepare(weight, bias, hardware.dtype, dilation=dilation, slope=0.1)
    assert error(conv(x), expected) < TOLERANCE[hardware.dtype]
    assert error(conv(x, plus=plus), expected + plus) < TOLERANCE[hardware.dtype]
    with pytest.raises(ValueError, match="contiguous fp32"):
        conv(x, plus=plus[:, 1:])


def test_more_threads_than_tiles_change_no_bit(hardware):
    conv, x = hardware.conv(torch.randn(64, 64, 7), long=True), torch.randn(3000, 64)
    before, results = torch.get_num_threads(), []
    for threads in (1, 7):
        torch.set_num_threads(threads)
        results.append(torch.cat(conv.fused(x, shares=x[:, 0].abs())))
    torch.set_num_threads(before)
    assert torch.equal(*results)


@pytest.mark.parametrize("x", [torch.ones(9, 32), torch.ones(64, 9).T, torch.ones(9, 64).half()])
def test_machine_code_is_never_given_a_signal_of_the_wrong_layout(x):
    with pytest.raises(ValueError, match="contiguous fp32"):
        Hardware(CPU).conv(torch.ones(64, 64, 3), long=True).fused(x)


def test_a_frame_counts_in_a_norm_as_often_as_its_share():
    torch.manual_seed(0)
    frames, shares = torch.randn(3, 100, 20, requires_grad=True), torch.tensor([4, 1, 2])
    full = frames.repeat_interleave(shares, 0).flatten(0, 1)
    expected = torch.stack([full.mean(0), full.square().mean(0)])
    actual = mean_powers(frames.flatten(0, 1), Style(torch.zeros(1), shares.float()))
    assert error(actual, expected) < 1e-5
    assert error(*(torch.autograd.grad(each.sum(), frames)[0] for each in (actual, expected))) < 1e-5


@pytest.mark.parametrize(
    ("features", "allowed", "dtype"),
    [
        ("sse4a avx512bf16", True, torch.bfloat16),
        ("sse4a avx512bf16", False, torch.float32),
        ("sse4a avx2", True, torch.float32),
        ("avx512bf16 amx-bf16", True, torch.float32),
    ],
)
def test_bf16_is_used_only_where_it_is_quicker_and_allowed(monkeypatch, features, allowed, dtype):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(program, "_FEATURES", dict.fromkeys(features.split(), True))
    assert best_hardware(allowed).dtype == dtype


@settings(derandomize=True, database=None, deadline=None)
@given(st.text("ab ,.", min_size=1, max_size=300))
def test_pieces_lose_nothing_and_fit(text):
    pieces = list(phonemes.pieces(text, 40))
    assert "".join(pieces) == text
    assert all(0 < len(piece) <= 40 for piece in pieces)


def test_pieces_end_at_punctuation_before_spaces():
    assert list(phonemes.pieces("aaa bbb, ccc ddd eee fff", 20)) == ["aaa bbb, ", "ccc ddd eee fff"]


def test_each_accent_has_its_own_spelling():
    assert phonemes.respelled("tʃˈeɪndʒ wˈɔːɾɚ", "en-us") == "ʧˈAnʤ wˈɔTəɹ"
    assert phonemes.respelled("ɡˈəʊ ðˈeə", "en") == "ɡˈQ ðˈɛː"


def test_silence_is_merged_only_with_its_like():
    features = np.array([0] * 6 + [5] * 2 + [9] * 3 + [1] * 4, np.float32)[:, None]
    assert [len(run) for run in silence.runs(features, range(8, 11))] == [6, 2, 1, 1, 1, 4]


def test_work_over_the_allowance_waits_and_then_runs_alone():
    allowance, order = Allowance(10), []

    def large():
        with allowance.taken(99):
            order.append("large")

    with allowance.taken(4), allowance.taken(6):
        thread = threading.Thread(target=large)
        thread.start()
        thread.join(0.05)
        order.append("small")
    thread.join()
    assert order == ["small", "large"]
