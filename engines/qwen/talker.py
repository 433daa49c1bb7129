"""The language model. For each 80 ms frame the talker picks the first code, and the predictor the rest."""

from dataclasses import dataclass, fields

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from engines.qwen.sampling import penalise, sample
from engines.qwen.transformer import Transformer
from engines.qwen.weights import Config, Layer, Weights

# As in the official package, a caller's settings steer only the first code of a frame.
_PREDICTOR_TEMPERATURE = 0.9
_PREDICTOR_TOP_K = 50


@dataclass(frozen=True)
class StepInputs:
    """What a step reads, with a row for each take."""

    hidden: Tensor  # the talker's last output
    seen: Tensor  # which first codes the take has used
    text: Tensor  # the embedding of the text that is fed with this frame
    draws: Tensor
    position: Tensor
    may_end: Tensor
    temperature: Tensor
    top_k: Tensor
    penalty: Tensor

    def first(self, rows: int) -> "StepInputs":
        return StepInputs(*(getattr(self, field.name)[:rows] for field in fields(self)))


class Talker:
    def __init__(self, weights: Weights, config: Config) -> None:
        self.device, self.dtype = weights.device, weights.dtype
        self.codes_per_frame: int = config["num_code_groups"]
        self.end_code: int = config["codec_eos_token_id"]
        width, vocabulary = config["hidden_size"], config["vocab_size"]
        text_shape = config["text_vocab_size"], config["text_hidden_size"]
        # 600 MB of which a prompt reads a few rows, so it stays in the mapped file.
        self._text_table = weights.stored("talker.model.text_embedding.weight", *text_shape)
        self._text_in = weights.affine("talker.text_projection.linear_fc1", text_shape[1], text_shape[1])
        self._text_out = weights.affine("talker.text_projection.linear_fc2", width, text_shape[1])
        self.transformer = Transformer(weights, "talker.model", config)
        self._head = weights.linear(width, {"talker.codec_head": vocabulary})
        self._tables = [weights.take("talker.model.codec_embedding.weight", vocabulary, width)]

        name, predictor = "talker.code_predictor", config["code_predictor_config"]
        inner, codebook = predictor["hidden_size"], predictor["vocab_size"]
        self._predictor = Transformer(weights, f"{name}.model", predictor)
        self._narrow: Layer = nn.Identity()
        if inner != width:
            self._narrow = weights.affine(f"{name}.small_to_mtp_projection", inner, width)
        self._predictor_heads = []
        for index in range(self.codes_per_frame - 1):
            self._tables.append(weights.take(f"{name}.model.codec_embedding.{index}.weight", codebook, width))
            self._predictor_heads.append(weights.linear(inner, {f"{name}.lm_head.{index}": codebook}))

        every_code = torch.arange(vocabulary, device=self.device)
        self._is_control = every_code >= codebook
        self._is_end = every_code == self.end_code

    def embed_text(self, tokens: list[int]) -> Tensor:
        return self._text_out(F.silu(self._text_in(self._text_table[tokens].to(self.device, self.dtype))))

    def embed_controls(self, codes: list[int]) -> Tensor:
        return self._tables[0][codes]

    def embed_frames(self, frames: Tensor) -> Tensor:
        parts = [F.embedding(frames[:, index], table) for index, table in enumerate(self._tables)]
        return torch.stack(parts, 1).sum(1)

    def new_inputs(self, rows: int) -> StepInputs:
        vocabulary, width = self._tables[0].shape

        def filled(value: int, columns: int, dtype: torch.dtype) -> Tensor:
            return torch.full((rows, columns), value, dtype=dtype, device=self.device)

        return StepInputs(
            hidden=filled(0, width, self.dtype),
            seen=filled(0, vocabulary, torch.bool),
            text=filled(0, width, self.dtype),
            draws=filled(0, self.codes_per_frame, torch.float32),
            position=filled(0, 1, torch.long),
            may_end=filled(0, 1, torch.bool),
            temperature=filled(1, 1, torch.float32),
            top_k=filled(1, 1, torch.long),
            penalty=filled(1, 1, torch.float32),
        )

    def prefill(self, prompt: Tensor, cache: Tensor) -> Tensor:
        """Read a (time, channel) prompt into one row's cache, and return the last output."""
        positions = torch.arange(len(prompt), device=self.device)[None]
        return self.transformer(prompt[None], positions, cache)[0, -1]

    def step(self, inputs: StepInputs, cache: Tensor) -> tuple[Tensor, Tensor]:
        """Each row's next frame, and the talker's output after it.

        This is what a CUDA graph records, so nothing here may read a tensor's value on the host. It
        writes only the cache slot at `position`, so running it twice does no harm.
        """
        logits = penalise(self._head(inputs.hidden).float(), inputs.seen, inputs.penalty)
        logits = logits.masked_fill(self._is_control & ~(self._is_end & inputs.may_end), -torch.inf)
        first = sample(logits, inputs.temperature, inputs.top_k, inputs.draws[:, :1])
        frame = self._complete_frame(first, inputs)
        heard = self.embed_frames(frame) + inputs.text
        return frame, self.transformer(heard[:, None], inputs.position, cache)[:, 0]

    def _complete_frame(self, first: Tensor, inputs: StepInputs) -> Tensor:
        rows = len(first)
        cache = self._predictor.new_cache(rows, self.codes_per_frame)
        positions = torch.arange(self.codes_per_frame, device=self.device).expand(rows, -1)
        codes = [first]
        for index, head in enumerate(self._predictor_heads, 1):
            x = F.embedding(codes[-1], self._tables[index - 1])
            if index == 1:
                x = torch.cat([inputs.hidden[:, None], x], 1)
            output = self._predictor(self._narrow(x), positions[:, index + 1 - x.shape[1] : index + 1], cache)
            draw = inputs.draws[:, index, None]
            codes.append(sample(head(output[:, -1]).float(), _PREDICTOR_TEMPERATURE, _PREDICTOR_TOP_K, draw))
        return torch.cat(codes, 1)
