"""Turning a safetensors checkpoint (Llama, SmolLM3 or BERT) into GGUF, a tensor at a time."""

import json
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from gguf import GGMLQuantizationType as Kind

from engine.models.header import PIECE_SCORES, PIECES
from engine.models.tensors import Tensor, packed, tensors_in

_RANKING_HEAD = {"pooler.dense": "cls", "classifier": "cls.output"}
_ARCHITECTURES = {name: each for each, name in gguf.MODEL_ARCH_NAMES.items()}
_SPLITTING = {"llama": "smollm", "smollm3": "smaug-bpe"}
"""llama.cpp's names for how their tokenizers cut text into words."""


@dataclass(frozen=True)
class _Planned:
    name: str
    tensor: Tensor
    kind: Kind
    rotary_head: int = 0
    more: Tensor | None = None
    """Rows that follow the tensor's own."""

    @property
    def shape(self) -> tuple[int, ...]:
        return (self.tensor.shape[0] + (self.more.shape[0] if self.more else 0), *self.tensor.shape[1:])


def convert(
    source: Path, target: Path, title: str, quantisation: str, on_progress: Callable[[float], None]
) -> None:
    """`source` holds config.json, the tokenizer's files and the weights. `quantisation` is Q8_0 or Q4_K_M."""
    config = _json(source / "config.json")
    ranks = any("Classification" in name for name in config["architectures"])
    writer = gguf.GGUFWriter(target, config["model_type"])
    try:
        writer.add_name(title)
        writer.add_file_type(gguf.LlamaFileType[f"MOSTLY_{quantisation}"])
        writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
        writer.add_block_count(config["num_hidden_layers"])
        writer.add_embedding_length(config["hidden_size"])
        writer.add_feed_forward_length(config["intermediate_size"])
        writer.add_head_count(config["num_attention_heads"])
        plan, tokenizer = list(_plan(source, config, quantisation, ranks)), _json(source / "tokenizer.json")
        positions = config["max_position_embeddings"]
        if config["model_type"] != "bert":
            _describe_chat_model(writer, config, source, tokenizer)
        else:
            _describe_bert(writer, config, ranks)
            if tokenizer["model"].get("type") == "Unigram":
                plan, positions = _hide_vocabulary(writer, tokenizer, plan), positions + config["vocab_size"]
            else:
                _describe_wordpieces(writer, tokenizer)
        writer.add_context_length(positions)
        _write(writer, plan, on_progress)
    finally:
        writer.close()


def _plan(source: Path, config: Any, quantisation: str, ranks: bool) -> Iterator[_Planned]:
    layers, head = config["num_hidden_layers"], config["hidden_size"] // config["num_attention_heads"]
    names = gguf.get_tensor_name_map(_ARCHITECTURES[config["model_type"]], layers)
    for tensor in tensors_in(source):
        stem, suffix = tensor.name.removeprefix("bert.").rsplit(".", 1)
        if stem not in _RANKING_HEAD:
            kind = _kind(names[stem], tensor, quantisation, layers)
            yield _Planned(
                f"{names[stem]}.{suffix}", tensor, kind, head * stem.endswith(("q_proj", "k_proj"))
            )
        elif ranks:
            yield _Planned(f"{_RANKING_HEAD[stem]}.{suffix}", tensor, Kind.F32)


def _kind(name: str, tensor: Tensor, quantisation: str, layers: int) -> Kind:
    """Q4_K_M is llama.cpp's mix: six bits for the embeddings, and for two tensors of half the layers."""
    if len(tensor.shape) != 2 or name in ("position_embd", "token_types"):
        return Kind.F32
    if quantisation == "Q8_0":
        return Kind.Q8_0
    if not name.startswith("blk."):
        return Kind.Q6_K
    layer, part = int(name.split(".")[1]), name.split(".")[2]
    finer = layer < layers // 8 or layer >= 7 * layers // 8 or (layer - layers // 8) % 3 == 2
    return Kind.Q6_K if finer and part in ("attn_v", "ffn_down") else Kind.Q4_K


def _write(writer: gguf.GGUFWriter, plan: list[_Planned], on_progress: Callable[[float], None]) -> None:
    for each in plan:
        shape = gguf.quant_shape_to_byte_shape(each.shape, each.kind)
        writer.add_tensor_info(each.name, shape, np.dtype(np.uint8), math.prod(shape), raw_dtype=each.kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_ti_data_to_file()
    done, total = 0, sum(math.prod(each.shape) for each in plan)
    for each in plan:
        on_progress(done / total)
        data = packed(each.tensor, each.kind, each.rotary_head)
        writer.write_tensor_data(np.concatenate([data, packed(each.more, each.kind)]) if each.more else data)
        done += math.prod(each.shape)


def _json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def _vocabulary(writer: gguf.GGUFWriter, tokenizer: Any) -> list[str]:
    """Write the token types, and return the tokens in order."""
    added = tokenizer["added_tokens"]
    ids = tokenizer["model"]["vocab"] | {token["content"]: token["id"] for token in added}
    tokens = sorted(ids, key=ids.get)
    kinds = {
        token["content"]: gguf.TokenType.CONTROL if token["special"] else gguf.TokenType.USER_DEFINED
        for token in added
    }
    writer.add_token_types([kinds.get(token, gguf.TokenType.NORMAL) for token in tokens])
    return tokens


def _describe_chat_model(writer: gguf.GGUFWriter, config: Any, source: Path, tokenizer: Any) -> None:
    template = source / "chat_template.jinja"
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(_SPLITTING[config["model_type"]])
    writer.add_token_list(_vocabulary(writer, tokenizer))
    merges = tokenizer["model"]["merges"]
    writer.add_token_merges([merge if isinstance(merge, str) else " ".join(merge) for merge in merges])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(
        template.read_text(encoding="utf-8")
        if template.exists()
        else _json(source / "tokenizer_config.json")["chat_template"]
    )


def _describe_bert(writer: gguf.GGUFWriter, config: Any, ranks: bool) -> None:
    writer.add_layer_norm_eps(config["layer_norm_eps"])
    writer.add_causal_attention(False)
    writer.add_token_type_count(config["type_vocab_size"])
    writer.add_pooling_type(gguf.PoolingType.RANK if ranks else gguf.PoolingType.MEAN)


def _hide_vocabulary(writer: gguf.GGUFWriter, tokenizer: Any, plan: list[_Planned]) -> list[_Planned]:
    """llama.cpp sets aside 4 bytes for each word of the vocabulary at each token that it reads: here, 1 MB.

    So it is told of one word. The real ones' rows follow the positions', where Luna looks them up herself.
    """
    pieces, scores = zip(*tokenizer["model"]["vocab"], strict=True)
    writer.add_array(PIECES, pieces)
    writer.add_array(PIECE_SCORES, [float(score) for score in scores])
    writer.add_tokenizer_model("none")
    writer.add_vocab_size(1)
    named = {each.name: each for each in plan}
    words, places = named["token_embd.weight"], named["position_embd.weight"]
    named[words.name] = replace(words, tensor=replace(words.tensor, shape=(1, words.shape[1])))
    named[places.name] = replace(places, kind=words.kind, more=words.tensor)
    return list(named.values())


def _describe_wordpieces(writer: gguf.GGUFWriter, tokenizer: Any) -> None:
    tokens = _vocabulary(writer, tokenizer)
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
