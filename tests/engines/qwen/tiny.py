"""Random checkpoints in the official layout. They say nothing, but each take is audible and ends."""

import json
import math
from dataclasses import dataclass

import torch
from safetensors.torch import load, save_file
from tokenizers import ByteLevelBPETokenizer

from engines.qwen.catalog import SPEAKERS
from engines.qwen.checkpoints import CONFIG_SIZES, CONFIG_TYPES, LANGUAGES, find_checkpoint
from engines.qwen.model import LoadedModel
from engines.qwen.weights import Weights

CODEBOOK, BEGIN_CODE, END_CODE = 2048, 2149, 2150
# Each of its words is one token, as in the real vocabulary.
SENTENCE = "The old lighthouse keeper climbed the stairs and looked out to sea."
_SPECIAL_TOKENS = ["<|endoftext|>", "<|im_start|>", "<|im_end|>", "<tts_pad>", "<tts_bos>", "<tts_eos>"]


def _layers(width, inner, layers, heads, kv_heads, head_size):
    return {
        "hidden_size": width,
        "intermediate_size": inner,
        "num_hidden_layers": layers,
        "num_attention_heads": heads,
        "num_key_value_heads": kv_heads,
        "head_dim": head_size,
    }


@dataclass(frozen=True)
class Shape:
    talker: dict
    predictor: dict
    codec: dict


def tiny_shape(size):
    """As in the real models, only 1.7B's talker is wider than its predictor."""
    text = {"text_vocab_size": 512, "text_hidden_size": 32}
    codec = {"latent_dim": 32, "codebook_dim": 16, "decoder_dim": 64}
    return Shape(
        _layers(64 if size == "0.6B" else 96, 96, 2, 4, 2, 16) | text,
        _layers(64, 96, 1, 4, 2, 16),
        _layers(16, 32, 2, 2, 2, 16) | codec,
    )


FULL_SIZE = Shape(
    _layers(1024, 3072, 28, 16, 8, 128) | {"text_vocab_size": 151936, "text_hidden_size": 2048},
    _layers(1024, 3072, 5, 16, 8, 128),
    _layers(512, 1024, 8, 16, 16, 64) | {"latent_dim": 1024, "codebook_dim": 512, "decoder_dim": 1536},
)


def write_checkpoint(folder, name, *, shape=None, frames=None):
    """Write the checkpoint `name` ("1.7B-CustomVoice") into `folder`.

    A take lasts 1 to 2 seconds, depending on its seed, or exactly `frames` frames.
    """
    checkpoint = find_checkpoint(name)
    shape = shape or tiny_shape(checkpoint.size)
    (folder / "speech_tokenizer").mkdir(parents=True, exist_ok=True)
    config = _config(checkpoint, shape, _write_tokenizer(folder))
    codec_config = _codec_config(shape)
    weights, codec_weights = _Invented(torch.bfloat16), _Invented(torch.float32)
    # Every checkpoint has the codec's encoder, though only Base loads it.
    LoadedModel(weights, config | {"tts_model_type": "base"}, codec_weights, codec_config, tokenizer=None)
    if checkpoint.mode != "clone":
        weights.tensors = {key: value for key, value in weights.tensors.items() if key.startswith("talker.")}
    _make_takes_end(weights.tensors, codec_weights.tensors, frames or 24, strides=[1] if frames else [1, 2])
    codec_weights.tensors["decoder.decoder.6.conv.weight"] *= 0.005  # audible, but not clipped

    save_file(weights.tensors, folder / "model.safetensors", {"format": "pt"})
    save_file(codec_weights.tensors, folder / "speech_tokenizer/model.safetensors", {"format": "pt"})
    extractor = {"feature_extractor_type": "EncodecFeatureExtractor", "sampling_rate": 24000}
    for file, content in {
        "config.json": config,
        "generation_config.json": {},
        "speech_tokenizer/config.json": codec_config,
        "speech_tokenizer/preprocessor_config.json": extractor,
    }.items():
        (folder / file).write_text(json.dumps(content))


def edit_weights(folder, change):
    """Rewrite the tensors of a checkpoint, or of its speech_tokenizer folder, with `change(tensors)`."""
    tensors = load((folder / "model.safetensors").read_bytes())
    change(tensors)
    save_file(tensors, folder / "model.safetensors", {"format": "pt"})


class _Invented(Weights):
    """Makes up each tensor that the loader asks for. The parity tests check that list independently."""

    def __init__(self, stored_as):
        super().__init__({}, "meta", torch.float32)
        self.tensors, self._stored_as = {}, stored_as
        self._generator = torch.Generator().manual_seed(0)

    def stored(self, name, *shape):
        noise = torch.randn(shape, generator=self._generator)
        if name.endswith(("norm.weight", "cluster_usage", "initialized")):
            noise = 1 + 0.1 * noise
        elif len(shape) == 1 or "embed" in name:
            noise *= 0.25
        else:
            noise /= math.sqrt(math.prod(shape[1:]))
        self.tensors[name] = noise.to(self._stored_as)
        return self.tensors[name]


def _make_takes_end(tensors, codec_tensors, stages, strides):
    """Give the talker a counter. Each first code belongs to a stage and lights that stage's channel, which
    nothing else writes. The head then favours a later stage's codes, and the end after the last."""
    table, head = tensors["talker.model.codec_embedding.weight"], tensors["talker.codec_head.weight"]
    counter, root_width = slice(stages + 1), math.sqrt(table.shape[1])
    for name, tensor in tensors.items():
        if "codec_embedding" in name or tensor is head:
            tensor[:, counter] = 0
        elif name.startswith("talker.model.") and ("o_proj" in name or "down_proj" in name):
            tensor[counter] = 0
            tensor /= 2
        elif "linear_fc2" in name:
            tensor[counter] = 0
    codes = torch.arange(CODEBOOK)
    stage = codes % stages + 1
    table[codes, stage] = table[BEGIN_CODE, 0] = 1.5 * root_width
    for stride in strides:
        head[codes, (stage - stride).clamp(min=0)] = 60 / root_width
    head[END_CODE, stages] = 60 / root_width
    # A clone counts on from its reference's last code, so references get only the first stage's.
    semantic = "encoder.quantizer.semantic_residual_vector_quantizer.layers.0.codebook.embed_sum"
    codec_tensors[semantic][stage != 1] = 100


def _write_tokenizer(folder):
    """Returns the ids of the special tokens."""
    tokenizer = ByteLevelBPETokenizer()
    corpus = ["assistant", "user", SENTENCE, "it's 2024, don't 你好"]
    tokenizer.train_from_iterator(corpus, vocab_size=500, min_frequency=1, show_progress=False)
    tokenizer.save_model(str(folder))
    ids = {token: index for index, token in enumerate(_SPECIAL_TOKENS, tokenizer.get_vocab_size())}
    added = {index: {"content": token, "special": True} for token, index in ids.items()}
    settings = {"tokenizer_class": "Qwen2Tokenizer", "added_tokens_decoder": added}
    (folder / "tokenizer_config.json").write_text(json.dumps(settings))
    return ids


def _config(checkpoint, shape, token_ids):
    shared = {"num_code_groups": 16, "rms_norm_eps": 1e-6, "rope_theta": 1_000_000, "sliding_window": None}
    half = shape.talker["head_dim"] // 2
    sections = [half - 2 * (half // 4), half // 4, half // 4]
    speakers = [speaker.id.lower() for speaker in SPEAKERS if checkpoint.mode == "custom"]
    dialects = {"eric": "sichuan_dialect", "dylan": "beijing_dialect"}
    languages = [*LANGUAGES.values(), *dialects.values()]
    controls = ["pad", "bos", "eos_token", "think", "nothink", "think_bos", "think_eos"]
    return {
        "model_type": "qwen3_tts",
        "tokenizer_type": "qwen3_tts_tokenizer_12hz",
        "tts_model_size": CONFIG_SIZES[checkpoint.size],
        "tts_model_type": CONFIG_TYPES[checkpoint.family],
        **{f"{token.strip('<|>')}_token_id": index for token, index in token_ids.items()},
        "speaker_encoder_config": {
            "enc_dim": shape.talker["hidden_size"],
            "enc_channels": [16, 16, 16, 16, 48],
            "enc_attention_channels": 8,
            "enc_se_channels": 8,
        },
        "talker_config": {
            **shape.talker,
            **shared,
            "vocab_size": 3072,
            "rope_scaling": {"rope_type": "default", "interleaved": True, "mrope_section": sections},
            **{f"codec_{name}_id": index for index, name in enumerate(controls, BEGIN_CODE - 1)},
            "codec_language_id": {name: index for index, name in enumerate(languages, 2050)},
            "spk_id": {name: index for index, name in enumerate(speakers, 3000)},
            "spk_is_dialect": {name: dialects.get(name, False) for name in speakers},
            "code_predictor_config": {**shape.predictor, **shared, "vocab_size": CODEBOOK},
        },
    }


def _codec_config(shape):
    return {
        "model_type": "qwen3_tts_tokenizer_12hz",
        "encoder_valid_num_quantizers": 16,
        "output_sample_rate": 24000,
        "decode_upsample_rate": 1920,
        "decoder_config": {
            **shape.codec,
            "codebook_size": CODEBOOK,
            "num_quantizers": 16,
            "layer_scale_initial_scale": 0.01,
            "rms_norm_eps": 1e-5,
            "rope_theta": 10000,
            "sliding_window": 72,
            "upsample_rates": [8, 5, 4, 3],
            "upsampling_ratios": [2, 2],
        },
        "encoder_config": {
            **_layers(16, 32, 2, 2, 2, 8),
            "num_filters": 2,
            "num_quantizers": 17,
            "codebook_dim": 8,
            "vector_quantization_hidden_dimension": 8,
            "upsample_groups": 16,
            "sliding_window": 250,
        },
    }
