"""A small model of Qwen3.5's hybrid architecture, with random weights.

It talks nonsense, but its cache cannot be rewound, just like the real one's.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import gguf
import numpy as np

from engine.models.header import read_header

CONTROL_TOKENS = ("<|im_start|>", "<|im_end|>")
MARKUP_TOKENS = ("<think>", "</think>", "<tool_call>", "</tool_call>", "<tool_response>", "</tool_response>")
TEMPLATE = (
    "{% for message in messages %}<|im_start|>{{ message.role }}\n{{ message.content }}<|im_end|>\n"
    "{% endfor %}<|im_start|>assistant\n<think>\n"
    "{% if not enable_thinking %}{{ '\\n' }}</think>\n\n{% endif %}"
)
"""Like Qwen3.5's, it opens a thinking block that is gone once the reply is history."""
_HEAD = 32
_ATTENTION_EVERY = 4


def write_twin(
    target: Path,
    vocabulary_from: Path | None = None,
    *,
    template: str = TEMPLATE,
    control: Sequence[str] = CONTROL_TOKENS,
    markup: Sequence[str] = MARKUP_TOKENS,
    width: int = 256,
    layers: int = 8,
) -> None:
    """The vocabulary is another GGUF file's, or else bytes, with any `control` and `markup` that it lacks."""
    heads = width // _HEAD
    writer = gguf.GGUFWriter(target, "qwen35")
    try:
        kinds = dict.fromkeys(control, gguf.TokenType.CONTROL) | dict.fromkeys(
            markup, gguf.TokenType.USER_DEFINED
        )
        source = read_header(vocabulary_from, long_arrays=True).values if vocabulary_from else _of_bytes()
        size = _write_vocabulary(writer, source, kinds)
        writer.add_chat_template(template)
        sizes = {
            "block_count": layers,
            "context_length": 32768,
            "embedding_length": width,
            "feed_forward_length": width,
            "full_attention_interval": _ATTENTION_EVERY,
            "attention.head_count": heads,
            "attention.head_count_kv": heads,
            "attention.key_length": _HEAD,
            "attention.value_length": _HEAD,
            "rope.dimension_count": _HEAD,
            "ssm.conv_kernel": 4,
            "ssm.inner_size": width,
            "ssm.state_size": _HEAD,
            "ssm.time_step_rank": heads,
            "ssm.group_count": heads,
        }
        for key, value in sizes.items():
            writer.add_uint32(f"qwen35.{key}", value)
        writer.add_layer_norm_rms_eps(1e-6)
        writer.add_rope_dimension_sections([6, 5, 5, 0])
        random = np.random.default_rng(0)
        for name, shape in _shapes(size, width, layers).items():
            if "norm" in name or name.endswith("ssm_a"):
                writer.add_tensor(name, np.full(shape, 1 if "norm" in name else -0.1, np.float32))
            else:
                writer.add_tensor(
                    name, random.standard_normal(shape, np.float32) * np.float32(1.6 / width**0.5)
                )
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()
    finally:
        writer.close()


def _of_bytes() -> dict[str, Any]:
    kind = gguf.TokenType
    tokens = {"<unk>": kind.UNKNOWN, "<s>": kind.CONTROL, "</s>": kind.CONTROL, "▁": kind.NORMAL}
    tokens |= {f"<0x{byte:02X}>": kind.BYTE for byte in range(256)}
    values = {
        "model": "llama",
        "tokens": list(tokens),
        "token_type": list(map(int, tokens.values())),
        "scores": [0.0] * len(tokens),
    }
    return {f"tokenizer.ggml.{key}": value for key, value in values.items()}


def _write_vocabulary(writer: gguf.GGUFWriter, source: Mapping[str, Any], kinds: Mapping[str, int]) -> int:
    values = {
        key.removeprefix("tokenizer.ggml."): value
        for key, value in source.items()
        if key.startswith("tokenizer.ggml.")
    }
    for text, kind in kinds.items():
        if text not in values["tokens"]:
            for key, value in {"tokens": text, "token_type": int(kind), "scores": 0.0}.items():
                values.get(key, []).append(value)
    for key, value in values.items():
        if key.endswith("_id"):
            writer.add_uint32(f"tokenizer.ggml.{key}", value)
        else:
            writer.add_key_value(f"tokenizer.ggml.{key}", value, gguf.GGUFValueType.get_type(value))
    return len(values["tokens"])


def _shapes(vocabulary: int, width: int, layers: int) -> dict[str, tuple[int, ...]]:
    heads, square = width // _HEAD, (width, width)
    shared = dict.fromkeys(("ffn_gate", "ffn_up", "ffn_down"), square)
    attention = dict.fromkeys(("attn_k", "attn_v", "attn_output"), square) | {"attn_q": (2 * width, width)}
    recurrent = {
        "attn_qkv": (3 * width, width),
        "attn_gate": square,
        "ssm_conv1d": (3 * width, 4),
        "ssm_beta": (heads, width),
        "ssm_alpha": (heads, width),
        "ssm_out": square,
    }
    shapes: dict[str, tuple[int, ...]] = {
        "token_embd.weight": (vocabulary, width),
        "output.weight": (vocabulary, width),
        "output_norm.weight": (width,),
    }
    for layer in range(layers):
        attends = (layer + 1) % _ATTENTION_EVERY == 0
        norms = dict.fromkeys(("attn_norm", "post_attention_norm"), (width,))
        norms |= dict.fromkeys(("attn_q_norm", "attn_k_norm") if attends else ("ssm_norm",), (_HEAD,))
        for name, shape in (shared | norms | (attention if attends else recurrent)).items():
            shapes[f"blk.{layer}.{name}.weight"] = shape
        if not attends:
            shapes |= {f"blk.{layer}.ssm_dt.bias": (heads,), f"blk.{layer}.ssm_a": (heads,)}
    return shapes
