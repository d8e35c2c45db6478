"""Whether a model fits this device, and how to lay it out there."""

from dataclasses import dataclass

from engine.errors import ModelTooBigError
from engine.files import size_text
from engine.models.hardware import Hardware
from engine.models.header import Header
from engine.models.profile import Profile

ASIDE_CONTEXT = 2048
"""Tokens in the second context, where she decides what a message needs."""
_WORKSPACE = 250_000_000  # compute buffers, the vocabulary and Luna herself
_GPU_WORKSPACE = 800_000_000
# The system makes room by dropping caches and idle apps, so this share counts even when less is free.
_RECLAIMABLE = 0.6
_MOST_THREADS = 16


@dataclass(frozen=True)
class Plan:
    context: int
    threads: int
    gpu_layers: int


def memory_needed(header: Header, context: int) -> int:
    """The weights and the attention caches, in bytes."""
    context += ASIDE_CONTEXT
    heads = header.number("attention.head_count")
    key = header.number("attention.key_length", header.number("embedding_length") // max(heads, 1))
    per_head = key + header.number("attention.value_length", key)
    # In a hybrid, only every few layers keep a cache for each token.
    layers = header.number("block_count") // max(header.number("full_attention_interval", 1), 1)
    return header.size + context * layers * header.number("attention.head_count_kv", heads) * per_head * 2


def usable_memory(hardware: Hardware) -> int:
    """What a model may take of the system's memory and of graphics cards with their own."""
    graphics = sum(max(gpu.free - _GPU_WORKSPACE, 0) for gpu in hardware.gpus if not gpu.shared)
    return max(hardware.available, int(hardware.memory * _RECLAIMABLE)) - _WORKSPACE + graphics


def plan(header: Header, profile: Profile, hardware: Hardware) -> Plan:
    """Raises ModelTooBigError rather than let the system kill Luna while she loads it."""
    context = min(profile.context, header.number("context_length") or profile.context)
    needed = memory_needed(header, context)
    if profile.gpu_layers == 0:
        hardware = Hardware(hardware.memory, hardware.available, hardware.cores)
    usable = usable_memory(hardware)
    if needed > usable:
        shorter = memory_needed(header, 1024) <= usable
        raise ModelTooBigError(
            f"{header.path.stem} needs about {size_text(needed + _WORKSPACE)} of memory, and this device "
            f"can spare {size_text(usable + _WORKSPACE)}. Choose a smaller model"
            + (f", or lower its context from {context:,} tokens." if shorter else ".")
        )
    layers = header.number("block_count") + 1  # the output layer counts as one
    room = sum(max(gpu.free - _GPU_WORKSPACE, 0) for gpu in hardware.gpus)
    wanted = layers * room // needed if profile.gpu_layers is None else profile.gpu_layers
    threads = profile.threads or min(hardware.cores, _MOST_THREADS)
    return Plan(context, threads, min(wanted, layers) if hardware.gpus else 0)
