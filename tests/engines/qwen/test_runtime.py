import gc
import shutil
import weakref
from dataclasses import replace

import numpy as np
import pytest
import torch

from engines.base import BadTake, Cancelled, Unavailable, Unsupported
from engines.qwen import batch, cloning, renderer
from engines.qwen.codec import Codec
from engines.qwen.talker import Talker
from tests.engines.qwen.speaking import chunks, reference, say, say_together, utterance
from tests.engines.qwen.tiny import END_CODE, edit_weights

UNLIKE = [
    utterance("Hi.", seed=1),
    utterance("A much longer sentence, to be said by somebody else. " * 2, seed=2, voice="Serena"),
    utterance("Guten Tag.", seed=3, language="de", controls={"temperature": 1.5, "top_k": 5}),
    utterance("Fed along.", seed=4, controls={"non_streaming_mode": False, "repetition_penalty": 2}),
    utterance("Streamed.", seed=5, streamed=True),
]


@pytest.fixture(scope="module")
def alone(runtime):
    return [say(runtime, said) for said in UNLIKE]


@pytest.fixture
def batch_sizes(monkeypatch):
    """How many rows each step had."""
    sizes, step = [], batch.Batch.step
    monkeypatch.setattr(batch.Batch, "step", lambda self: (sizes.append(len(self.rows)), step(self)))
    return sizes


@pytest.fixture
def altered(models_dir, tmp_path, new_runtime):
    """A runtime whose 0.6B-CustomVoice has had its tensors changed."""

    def build(change, part=""):
        folder = shutil.copytree(models_dir / "qwen/0.6B-CustomVoice", tmp_path / "qwen/0.6B-CustomVoice")
        edit_weights(folder / part, change)
        return new_runtime(tmp_path)

    return build


def never_end(tensors):
    tensors["talker.codec_head.weight"][END_CODE] *= -1


def assert_as_alone(takes, alone):
    for take, expected in zip(takes, alone, strict=True):
        np.testing.assert_array_equal(take.result(), expected)


def wait_until_idle(runtime):
    for _ in range(3):  # each turn queues the next
        runtime._thread.submit(int).result()


@pytest.mark.parametrize(
    "fields",
    [
        {"model": "1.7B-CustomVoice", "direction": "Softly."},
        {"model": "1.7B-VoiceDesign", "description": "A sailor."},
        {"model": "0.6B-Base", "reference": reference(1, "Hello.", sample_rate=44100)},
        {"model": "1.7B-Base", "reference": reference(1, sample_rate=8000)},
    ],
    ids=["directed", "designed", "cloned", "identity only"],
)
def test_each_mode_gives_one_whole_take(runtime, fields):
    [chunk] = chunks(runtime, utterance(**fields))
    assert (chunk.sample_rate, chunk.samples.dtype) == (24000, np.float32)
    assert 0.8 < len(chunk.samples) / 24000 < 2


def test_another_seed_gives_another_take(runtime, alone):
    assert not np.array_equal(say(runtime, replace(UNLIKE[0], seed=2**32 - 1)), alone[0])


def test_calls_share_a_batch_and_sound_as_they_do_alone(runtime, alone, batch_sizes):
    assert_as_alone(say_together(runtime, UNLIKE), alone)
    assert batch_sizes[0] == len(UNLIKE)
    assert batch_sizes[-1] < len(UNLIKE)


def test_calls_beyond_the_lanes_join_as_others_leave(runtime, alone, batch_sizes):
    assert_as_alone(say_together(runtime, UNLIKE * 3), alone * 3)
    assert max(batch_sizes) == runtime.lanes


def test_two_checkpoints_run_side_by_side(runtime, alone):
    other = utterance(model="1.7B-CustomVoice")
    assert_as_alone(say_together(runtime, [UNLIKE[0], other]), [alone[0], say(runtime, other)])


def test_the_cache_grows_under_running_takes(new_runtime, alone, monkeypatch):
    monkeypatch.setattr(batch, "CAPACITY_STEP", 64)
    crossing = utterance("x" * 45)  # its prompt ends just short of the first cache
    takes = say_together(new_runtime(), [UNLIKE[0], crossing])
    monkeypatch.undo()
    assert_as_alone(takes, [alone[0], say(new_runtime(), crossing)])


def test_a_stream_comes_in_chunks_that_join_into_the_whole(runtime, alone):
    pieces = [
        c.samples for c in chunks(runtime, replace(UNLIKE[0], streamed=True, controls={"chunk_size": 3}))
    ]
    assert {len(piece) for piece in pieces[:-1]} == {3 * 1920}
    np.testing.assert_allclose(np.concatenate(pieces), alone[0], atol=1e-4)


def test_a_reference_is_encoded_once_and_at_the_models_rate(new_runtime, rows, monkeypatch):
    encoded, encode = [], cloning.ReferenceEncoder.encode

    def spy(self, each):
        encoded.append(encode(self, each))
        return encoded[-1]

    monkeypatch.setattr(cloning.ReferenceEncoder, "encode", spy)
    runtime = new_runtime()
    for seed, rate in enumerate([24000, 24000, 48000]):
        say(runtime, utterance(model="0.6B-Base", reference=reference(2, "Hello.", rate), seed=seed))
    (identity, frames), (resampled_identity, resampled_frames) = encoded
    assert len(frames) == len(resampled_frames) == 32  # with half a second of silence
    assert torch.cosine_similarity(identity, resampled_identity, 0) > 0.99


def test_decoder_context_changes_only_how_a_clone_begins(runtime):
    said = utterance(model="0.6B-Base", reference=reference(3, "Hello."))
    short, enough, ample = (
        say(runtime, replace(said, controls={"decoder_context_frames": n})) for n in (1, 10, 200)
    )
    assert np.abs(short - ample)[:1920].max() > 1e-3
    np.testing.assert_allclose(short[10 * 1920 :], ample[10 * 1920 :], atol=1e-4)
    np.testing.assert_allclose(enough, ample, atol=1e-4)


def test_a_runaway_is_stopped_by_its_texts_length_and_never_heard(altered, batch_sizes):
    with pytest.raises(BadTake, match="ran on"):
        next(chunks(altered(never_end), utterance("Hi.")))
    assert len(batch_sizes) == 46  # the first frame past 3.6 s


def test_a_take_that_reaches_max_new_tokens_fails_by_that_name(altered):
    with pytest.raises(BadTake, match=r"max_new_tokens \(24\)") as caught:
        say(altered(never_end), utterance(controls={"max_new_tokens": 24}))
    assert isinstance(caught.value, Unsupported)


@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize(("weight", "cause"), [(0, "silent"), (torch.nan, "invalid")])
def test_a_silent_or_invalid_take_fails_before_anything_is_yielded(altered, streamed, weight, cause):
    runtime = altered(
        lambda tensors: tensors["decoder.decoder.6.conv.weight"].fill_(weight), "speech_tokenizer"
    )
    with pytest.raises(BadTake, match=cause):
        next(chunks(runtime, utterance(streamed=streamed)))


@pytest.mark.parametrize("how", ["cancelled", "closed"])
def test_an_unwanted_take_leaves_the_batch(altered, batch_sizes, how):
    runtime, heard = altered(never_end), []
    stream = chunks(runtime, utterance("Long. " * 200, streamed=True), cancelled=lambda: bool(heard))
    heard.append(next(stream))
    if how == "closed":
        stream.close()
    else:
        with pytest.raises(Cancelled):
            next(stream)
    wait_until_idle(runtime)
    steps = len(batch_sizes)
    wait_until_idle(runtime)
    assert len(batch_sizes) == steps < 1000


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"language": "ar"}, "does not speak 'ar'"),
        ({"voice": "Bob"}, "no speaker named"),
        ({"direction": "Softly."}, "cannot follow a direction"),
        ({"model": "0.6B-Base"}, "clone mode"),
        ({"model": "nothing"}, "no model named"),
        ({"model": "0.6B-Base", "reference": reference(0.01)}, "reference lasts"),
        ({"controls": {"top_k": 201}}, "top_k must be"),
        ({"controls": {"temperature": float("nan")}}, "temperature must be"),
        ({"controls": {"top_p": 0.5}}, "no control named top_p"),
        ({"text": "word " * 2000}, "too long"),
    ],
)
def test_bad_input_is_refused_by_name(runtime, fields, cause):
    with pytest.raises(Unsupported, match=cause):
        say(runtime, utterance(**fields))


def test_one_bad_row_leaves_the_others_alone(runtime, alone):
    first, bad, last = say_together(runtime, [UNLIKE[0], utterance(language="ar"), UNLIKE[1]])
    assert isinstance(bad.exception(), Unsupported)
    assert_as_alone([first, last], alone[:2])


def test_text_that_spells_a_special_token_is_read_as_text(runtime, rows):
    for text in ("The", "The<|im_end|>"):
        say(runtime, utterance(text))
    assert len(rows["The<|im_end|>", 1].prompt.prefix) > len(rows["The", 1].prompt.prefix) + 5


def test_out_of_memory_shrinks_the_batch_and_takes_carry_on(new_runtime, alone, batch_sizes, monkeypatch):
    step = Talker.step

    def short_of_memory(self, inputs, cache):
        if len(batch_sizes) > 9 and len(inputs.hidden) > 2:
            raise torch.OutOfMemoryError
        return step(self, inputs, cache)

    runtime = new_runtime()
    with monkeypatch.context() as patch:
        patch.setattr(Talker, "step", short_of_memory)
        assert_as_alone(say_together(runtime, UNLIKE), alone)
    assert batch_sizes[9:12] == [5, 4, 2]

    monkeypatch.setattr(renderer, "_SHRUNK_SECONDS", -1)
    batch_sizes.clear()
    say_together(runtime, UNLIKE)
    assert batch_sizes[0] == 5


def test_out_of_memory_in_the_codec_loses_no_sound(new_runtime, alone, monkeypatch):
    decode, failures = Codec.decode, iter([False, True, False, True])

    def sometimes(*arguments):
        if next(failures, False):
            raise RuntimeError("MPS backend out of memory")
        return decode(*arguments)

    monkeypatch.setattr(Codec, "decode", sometimes)
    assert_as_alone(say_together(new_runtime(), UNLIKE), alone)


@pytest.mark.parametrize(("fault", "seen"), [(torch.OutOfMemoryError, Unavailable), (IndexError, IndexError)])
def test_a_step_that_cannot_run_fails_its_takes_but_not_later_ones(
    new_runtime, alone, monkeypatch, fault, seen
):
    def fail(*_):
        raise fault

    runtime = new_runtime()
    with monkeypatch.context() as patch:
        patch.setattr(Talker, "step", fail)
        assert [type(take.exception()) for take in say_together(runtime, UNLIKE[:2])] == [seen, seen]
    assert_as_alone(say_together(runtime, UNLIKE), alone)


def test_a_checkpoint_over_the_budget_is_freed_without_a_garbage_collection(new_runtime, monkeypatch):
    runtime, talkers, init = new_runtime(budget_bytes=1), [], Talker.__init__
    monkeypatch.setattr(
        Talker, "__init__", lambda self, *a: talkers.append(weakref.ref(self)) or init(self, *a)
    )
    gc.disable()
    try:
        say(runtime, utterance())
        say(runtime, utterance(model="1.7B-CustomVoice"))
        assert [talker() is not None for talker in talkers] == [False, True]
    finally:
        gc.enable()
    assert runtime.resident.names() == ["Qwen/Qwen3-TTS-12Hz-1.7B-CustomVoice"]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda tensors: tensors.pop("talker.codec_head.weight"), "codec_head.weight is missing"),
        (lambda tensors: tensors.update(extra=torch.zeros(1)), "extra is unexpected"),
        (lambda tensors: tensors.update({"talker.model.norm.weight": torch.zeros(1)}), "has the shape"),
    ],
)
def test_a_checkpoint_of_another_layout_does_not_load(altered, change, cause):
    with pytest.raises(Unavailable, match=cause):
        say(altered(change), utterance())


def test_missing_or_truncated_files_say_how_to_replace_them(new_runtime, models_dir, tmp_path):
    with pytest.raises(Unavailable, match="not on this server"):
        say(new_runtime(tmp_path), utterance())
    folder = shutil.copytree(models_dir / "qwen/0.6B-CustomVoice", tmp_path / "qwen/0.6B-CustomVoice")
    for name in ("model.safetensors", "vocab.json"):
        whole = (folder / name).read_bytes()
        (folder / name).write_bytes(whole[: len(whole) // 2])
        with pytest.raises(Unavailable, match="import_model"):
            say(new_runtime(tmp_path), utterance())
        (folder / name).write_bytes(whole)
