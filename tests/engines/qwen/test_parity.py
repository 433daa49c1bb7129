"""Our runtime against the official package, on the same random checkpoints."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
import torch

from engines.base import BadTake
from engines.qwen import sampling
from engines.qwen.checkpoints import LANGUAGES
from tests.engines.qwen import official
from tests.engines.qwen.speaking import chunks, reference, say, say_together, utterance
from tests.engines.qwen.tiny import END_CODE, edit_weights, write_checkpoint

pytestmark = pytest.mark.parity

TEXT = "It's 2024, and the keeper of the cafe\u0301 didn't look out — “twice”."
TEXT_FIRST, TEXT_ALONG = {"non_streaming_mode": True}, {"non_streaming_mode": False}
SHORT, LONG = reference(2.03, "The old lighthouse."), reference(12.5, "The keeper climbed the stairs.")

GREEDY = {
    "custom 0.6B": utterance(TEXT),
    "custom 1.7B": utterance(TEXT, model="1.7B-CustomVoice", voice="Ono_Anna", language="ja"),
    "custom, text fed along": utterance(TEXT, controls=TEXT_ALONG),
    "custom, text runs out": utterance("The old", controls=TEXT_ALONG),
    "custom, one token": utterance("The", controls=TEXT_ALONG),
    "directed": utterance(TEXT, model="1.7B-CustomVoice", direction="Whisper it, slowly."),
    "dialect speaker": utterance("你好，世界。", voice="Eric", language="zh"),
    "dialect speaker in English": utterance(TEXT, voice="Dylan"),
    "designed": utterance(TEXT, model="1.7B-VoiceDesign", description="An old sailor."),
    "designed, text fed along": utterance(
        TEXT, model="1.7B-VoiceDesign", description="A child.", language="de", controls=TEXT_ALONG
    ),
    "cloned 0.6B, text outlasts the reference": utterance(TEXT, model="0.6B-Base", reference=SHORT),
    "cloned 1.7B": utterance("Hi.", model="1.7B-Base", reference=SHORT),
    "cloned, text first": utterance(TEXT, model="0.6B-Base", reference=SHORT, controls=TEXT_FIRST),
    "cloned from over 10 s": utterance(TEXT, model="0.6B-Base", reference=LONG),
    "identity only": utterance(TEXT, model="0.6B-Base", reference=reference(3)),
    "identity only, text first": utterance(
        TEXT, model="1.7B-Base", reference=reference(3), controls=TEXT_FIRST
    ),
}
SAMPLED = {
    "default sampling": utterance(TEXT, seed=7),
    "own sampling": utterance(
        TEXT, model="1.7B-CustomVoice", controls={"temperature": 1.6, "top_k": 200, "repetition_penalty": 1.8}
    ),
    # Without the counter, codes repeat and control codes compete, so each logit rule has work to do.
    "unsteered sampling": utterance(
        TEXT, controls={"temperature": 0.5, "top_k": 20, "repetition_penalty": 1.3, "max_new_tokens": 24}
    ),
    "unsteered, ending at once": utterance(TEXT, model="1.7B-CustomVoice"),
}
BATCH = [
    utterance("Hi.", model="1.7B-CustomVoice"),
    utterance(TEXT, model="1.7B-CustomVoice", voice="Serena", direction="Angrily."),
    utterance("你好，世界。", model="1.7B-CustomVoice", voice="Dylan", language="zh"),
]


def official_call(said):
    arguments = {"text": said.text, "language": LANGUAGES[said.language].title(), **said.controls}
    if said.description:
        return "generate_voice_design", arguments | {"instruct": said.description}
    if not said.reference:
        return "generate_custom_voice", arguments | {"speaker": said.voice, "instruct": said.direction}
    transcript = said.reference.transcript
    pause = 12000 if transcript else 0  # which we add ourselves
    audio = np.pad(said.reference.samples, (0, pause)), 24000
    return "generate_voice_clone", arguments | {
        "ref_audio": audio,
        "ref_text": transcript,
        "x_vector_only_mode": not transcript,
    }


@pytest.fixture(scope="module")
def unsteered(tmp_path_factory):
    folder = tmp_path_factory.mktemp("unsteered")
    write_checkpoint(folder / "qwen/0.6B-CustomVoice", "0.6B-CustomVoice")

    def favour_a_few_codes(tensors):
        head = tensors["talker.codec_head.weight"]
        head[:, :25] = 0
        head[30:2048] *= 0.1
        head[END_CODE] = 0

    edit_weights(folder / "qwen/0.6B-CustomVoice", favour_a_few_codes)
    write_checkpoint(folder / "qwen/1.7B-CustomVoice", "1.7B-CustomVoice")
    edit_weights(
        folder / "qwen/1.7B-CustomVoice",
        lambda tensors: tensors["talker.codec_head.weight"][END_CODE, :25].fill_(50),
    )
    return folder


@pytest.fixture(scope="module")
def theirs(models_dir, unsteered, tmp_path_factory):
    greedy = {"do_sample": False, "subtalker_dosample": False}
    cases = {}
    for name, said in (GREEDY | SAMPLED).items():
        folder = (unsteered if name.startswith("unsteered") else models_dir) / "qwen" / said.model
        method, arguments = official_call(said)
        draws = sampling.random_draws(said.seed, 30, 16).flatten().tolist()
        cases[name] = folder, method, arguments | (greedy if name in GREEDY else {}), draws
    calls = [official_call(said)[1] for said in BATCH]
    padded = {key: [call[key] for call in calls] for key in calls[0]}
    cases["batch"] = models_dir / "qwen/1.7B-CustomVoice", "generate_custom_voice", padded | greedy, []

    folder = tmp_path_factory.mktemp("oracle")
    (folder / "cases").write_bytes(pickle.dumps(cases))
    official.run("tests.engines.qwen.oracle", folder / "cases", folder / "results")
    return pickle.loads((folder / "results").read_bytes())


@pytest.fixture
def greedy(monkeypatch):
    monkeypatch.setattr(sampling, "random_draws", lambda seed, frames, codes: torch.zeros(frames, codes))


@pytest.fixture
def scores(monkeypatch):
    """The processed logits of each of our draws, over the whole vocabulary."""
    kept, candidates = [], sampling.candidates

    def spy(logits, temperature, top_k):
        best, codes = candidates(logits, temperature, top_k)
        kept.append(torch.full_like(logits, -torch.inf).scatter(1, codes, best).numpy())
        return best, codes

    monkeypatch.setattr(sampling, "candidates", spy)
    return kept


def assert_same_sound(ours, expected):
    assert expected.std() > 0.01
    np.testing.assert_allclose(ours, expected, rtol=0, atol=1e-4)


@pytest.mark.parametrize("name", GREEDY)
def test_greedy_codes_and_sound_match(name, theirs, runtime, rows, greedy):
    said = GREEDY[name]
    sound = say(runtime, said)
    assert rows[said.text, said.seed].frames == theirs[name]["codes"][0]
    assert_same_sound(sound, theirs[name]["sounds"][0])


def test_no_two_greedy_cases_say_the_same(theirs):
    """Otherwise the checkpoints would be too dull to show a wrong prompt."""
    assert len({str(theirs[name]["codes"]) for name in GREEDY}) == len(GREEDY)


@pytest.mark.parametrize("name", ["custom 0.6B", "cloned from over 10 s"])
@pytest.mark.parametrize("chunk_size", [1, 5])
def test_streamed_sound_matches_their_whole(name, chunk_size, theirs, runtime, greedy):
    said = replace(GREEDY[name], streamed=True, controls={"chunk_size": chunk_size})
    pieces = [chunk.samples for chunk in chunks(runtime, said)]
    assert len(pieces[0]) == chunk_size * 1920
    assert_same_sound(np.concatenate(pieces), theirs[name]["sounds"][0])


def test_our_batch_matches_their_padded_batch(theirs, runtime, rows, greedy):
    for index, take in enumerate(say_together(runtime, BATCH)):
        assert rows[BATCH[index].text, 1].frames == theirs["batch"]["codes"][index]
        assert_same_sound(take.result(), theirs["batch"]["sounds"][index])


def test_a_batch_of_unlike_rows_matches_their_single_rows(theirs, runtime, greedy):
    names = [name for name, said in GREEDY.items() if said.model.startswith("0.6B")]
    for name, take in zip(names, say_together(runtime, [GREEDY[name] for name in names]), strict=True):
        assert_same_sound(take.result(), theirs[name]["sounds"][0])


def assert_same_scores(ours, expected):
    assert len(expected) > 100
    for our_scores, their_scores in zip(ours[: len(expected)], expected, strict=True):
        np.testing.assert_allclose(our_scores, their_scores, rtol=1e-5, atol=1e-4)


@pytest.mark.parametrize("name", ["default sampling", "own sampling"])
def test_sampling_sees_the_same_logits_and_picks_the_same_codes(name, theirs, runtime, rows, scores):
    said = SAMPLED[name]
    sound = say(runtime, said)
    assert_same_scores(scores, theirs[name]["scores"])
    assert rows[said.text, said.seed].frames == theirs[name]["codes"][0]
    assert_same_sound(sound, theirs[name]["sounds"][0])


def test_repeated_and_control_codes_get_the_same_logits(theirs, new_runtime, unsteered, scores):
    name = "unsteered sampling"
    with pytest.raises(BadTake, match="max_new_tokens"):
        say(new_runtime(unsteered), SAMPLED[name])
    first_codes = [frame[0] for frame in theirs[name]["codes"][0]]
    assert len(set(first_codes)) < len(first_codes)
    assert_same_scores(scores, theirs[name]["scores"])


def test_a_take_cannot_end_before_its_third_frame(theirs, new_runtime, unsteered):
    name = "unsteered, ending at once"
    assert len(theirs[name]["codes"][0]) == 2
    assert_same_sound(say(new_runtime(unsteered), SAMPLED[name]), theirs[name]["sounds"][0])
