"""Turning the starter set's safetensors checkpoints (Llama and BERT) into 8-bit GGUF, with numpy alone."""

import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
_RANKING_HEAD = {"pooler.dense": "cls", "classifier": "cls.output"}
_ROWS_AT_ONCE = 4096  # keeps a phone's memory low while the embedding table is quantised


def convert(source: Path, target: Path, title: str, on_tensor: Callable[[], None]) -> None:
    """`source` holds config.json, the tokenizer's files and model.safetensors."""
    config = _json(source / "config.json")
    llama = config["model_type"] == "llama"
    ranks = any("Classification" in name for name in config["architectures"])
    writer = gguf.GGUFWriter(target, config["model_type"])
    try:
        writer.add_name(title)
        writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
        writer.add_block_count(config["num_hidden_layers"])
        writer.add_context_length(config["max_position_embeddings"])
        writer.add_embedding_length(config["hidden_size"])
        writer.add_feed_forward_length(config["intermediate_size"])
        writer.add_head_count(config["num_attention_heads"])
        if llama:
            _describe_llama(writer, config, source)
        else:
            _describe_bert(writer, config, source, ranks)
        architecture = gguf.MODEL_ARCH.LLAMA if llama else gguf.MODEL_ARCH.BERT
        names = gguf.get_tensor_name_map(architecture, config["num_hidden_layers"])
        for name, raw in _tensors(source / "model.safetensors"):
            stem, suffix = name.removeprefix("bert.").rsplit(".", 1)
            if stem in _RANKING_HEAD:
                if ranks:
                    writer.add_tensor(f"{_RANKING_HEAD[stem]}.{suffix}", _floats(raw))
                continue
            if stem.endswith(("q_proj", "k_proj")):
                heads = config["num_attention_heads" if stem.endswith("q_proj") else "num_key_value_heads"]
                raw = _interleave_rotary_halves(raw, heads)
            _add_tensor(writer, f"{names[stem]}.{suffix}", raw)
            on_tensor()
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()
    finally:
        writer.close()


def _json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def _vocabulary(writer: gguf.GGUFWriter, tokenizer: Any) -> list[str]:
    """Write the token types, and return the tokens in order."""
    ids = tokenizer["model"]["vocab"]
    tokens = sorted(ids, key=ids.get)
    control = {token["content"] for token in tokenizer["added_tokens"] if token["special"]}
    writer.add_token_types(
        [gguf.TokenType.CONTROL if token in control else gguf.TokenType.NORMAL for token in tokens]
    )
    return tokens


def _describe_llama(writer: gguf.GGUFWriter, config: Any, source: Path) -> None:
    tokenizer = _json(source / "tokenizer.json")
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(_vocabulary(writer, tokenizer))
    merges = tokenizer["model"]["merges"]
    writer.add_token_merges([merge if isinstance(merge, str) else " ".join(merge) for merge in merges])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(_json(source / "tokenizer_config.json")["chat_template"])


def _describe_bert(writer: gguf.GGUFWriter, config: Any, source: Path, ranks: bool) -> None:
    tokens = _vocabulary(writer, _json(source / "tokenizer.json"))
    writer.add_layer_norm_eps(config["layer_norm_eps"])
    writer.add_causal_attention(False)
    writer.add_token_type_count(config["type_vocab_size"])
    writer.add_pooling_type(gguf.PoolingType.RANK if ranks else gguf.PoolingType.MEAN)
    writer.add_tokenizer_model("bert")
    writer.add_token_list([_wordpiece(token) for token in tokens])
    writer.add_bos_token_id(tokens.index("[CLS]"))
    writer.add_eos_token_id(tokens.index("[SEP]"))
    writer.add_sep_token_id(tokens.index("[SEP]"))
    writer.add_unk_token_id(tokens.index("[UNK]"))
    writer.add_pad_token_id(tokens.index("[PAD]"))


def _wordpiece(token: str) -> str:
    """BERT marks the pieces inside a word; llama.cpp marks the ones that start it."""
    if token.startswith("[") and token.endswith("]"):
        return token
    return token[2:] if token.startswith("##") else f"\u2581{token}"


def _tensors(path: Path) -> Iterator[tuple[str, NDArray[Any]]]:
    """Each floating-point tensor as stored (bfloat16 as uint16)."""
    kinds = {"F32": "<f4", "F16": "<f2", "BF16": "<u2"}
    with path.open("rb") as file:
        index = json.loads(file.read(int.from_bytes(file.read(8), "little")))
        base = file.tell()
        stored = [(name, entry) for name, entry in index.items() if entry.get("dtype") in kinds]
        for name, entry in sorted(stored, key=lambda item: item[1]["data_offsets"]):
            start, end = entry["data_offsets"]
            file.seek(base + start)
            raw = np.frombuffer(file.read(end - start), kinds[entry["dtype"]])
            yield name, raw.reshape(entry["shape"])


def _floats(raw: NDArray[Any]) -> Floats:
    if raw.dtype == np.uint16:  # bfloat16 is the top half of a float32
        return (raw.astype(np.uint32) << 16).view(np.float32)
    return raw.astype(np.float32)


def _interleave_rotary_halves(weights: NDArray[Any], heads: int) -> NDArray[Any]:
    """Transformers keeps each head's rotary pairs in two halves; llama.cpp keeps them side by side."""
    return weights.reshape(heads, 2, -1, weights.shape[-1]).swapaxes(1, 2).reshape(weights.shape)


def _add_tensor(writer: gguf.GGUFWriter, name: str, raw: NDArray[Any]) -> None:
    if raw.ndim != 2 or name.startswith(("position_embd", "token_types")):
        writer.add_tensor(name, _floats(raw))
        return
    kind = gguf.GGMLQuantizationType.Q8_0
    blocks = [
        gguf.quants.quantize(_floats(raw[row : row + _ROWS_AT_ONCE]), kind)
        for row in range(0, len(raw), _ROWS_AT_ONCE)
    ]
    writer.add_tensor(name, np.concatenate(blocks), raw_dtype=kind)
