import threading

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from hypothesis import given, settings
from hypothesis import strategies as st

from engines.kokoro import phonemes, silence
from engines.kokoro.convolution import Hardware
from engines.kokoro.memory import Allowance
from engines.kokoro.network import best_hardware

FORMS = {"matmul": (torch.float32, False, 1e-5), "winograd": (torch.float32, True, 1e-3)}
FORMS["library"] = (torch.bfloat16, True, 2e-2)


def error(actual, expected):
    return (actual.float() - expected).norm() / expected.norm()


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(("taps", "dilation", "length"), [(3, 1, 1), (3, 5, 4099), (7, 3, 50), (11, 1, 4097)])
def test_every_form_of_convolution_matches_torch_forwards_and_backwards(form, taps, dilation, length):
    dtype, long, tolerance = FORMS[form]
    torch.manual_seed(0)
    weight, bias, plus = torch.randn(6, 8, taps), torch.randn(6), torch.randn(length, 6)
    x = torch.randn(length, 8, requires_grad=True)
    expected = F.conv1d(x.tanh().T, weight, bias, padding="same", dilation=dilation).T + plus
    conv = Hardware(torch.device("cpu"), dtype).conv(weight, bias, dilation=dilation, long=long)

    def run():
        return conv(x.to(dtype), lambda tile, out: torch.tanh(tile, out=out), plus.to(dtype, copy=True))

    with torch.no_grad():
        assert error(run(), expected) < tolerance
    gradients = [torch.autograd.grad((y * plus).sum(), x)[0] for y in (run(), expected)]
    assert error(*gradients) < tolerance


@pytest.mark.parametrize(
    ("feature", "allowed", "dtype"),
    [
        ("amx_bf16", True, torch.bfloat16),
        ("avx512_bf16", True, torch.bfloat16),
        ("avx512_bf16", False, torch.float32),
        ("avx512_f", True, torch.float32),
    ],
)
def test_bf16_is_used_only_where_it_is_native_and_allowed(monkeypatch, feature, allowed, dtype):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {feature: True})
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
