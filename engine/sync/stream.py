"""A stream of changes, in a file or on the link: gzip, of a heading and then each change's bytes."""

import zlib
from collections.abc import Iterable, Iterator

import msgpack

from engine.errors import NewerFormatError, SnapshotError
from engine.files import size_text
from engine.store.change import MAX_BYTES

FORMAT = 2
"""It rises with the store's, so that an older Luna takes in nothing that it would misread."""
_GZIP, _STEP = 31, 1 << 20
_NOT_ONE = "It does not hold a Luna backup."


def packed(bodies: Iterable[bytes], level: int = 6) -> Iterator[bytes]:
    gzip = zlib.compressobj(level, wbits=_GZIP)
    yield gzip.compress(msgpack.packb({"luna": "snapshot", "format": FORMAT}))
    for body in bodies:
        yield gzip.compress(msgpack.packb(body))
    yield gzip.flush()


def unpacked(pieces: Iterable[bytes], most: int) -> Iterator[bytes]:
    """`most` is how many bytes it may expand to."""
    items = _items(_expanded(pieces, most))
    heading = next(items, None)
    if not isinstance(heading, dict) or heading.get("luna") != "snapshot":
        raise SnapshotError(_NOT_ONE)
    if heading.get("format") not in range(1, FORMAT + 1):
        raise NewerFormatError("That backup was written by a newer Luna. Update Luna to open it.")
    for item in items:
        if not isinstance(item, bytes):
            raise SnapshotError("It holds something that is not a change.")
        yield item


def _items(pieces: Iterable[bytes]) -> Iterator[object]:
    reader = msgpack.Unpacker(max_buffer_size=MAX_BYTES + 2 * _STEP, max_array_len=64, max_map_len=64)
    fed = read = 0
    try:
        for piece in pieces:
            reader.feed(piece)
            fed += len(piece)
            for item in reader:
                read = reader.tell()
                yield item
    except msgpack.BufferFull as error:
        raise SnapshotError(f"It holds a change that is past the limit of {size_text(MAX_BYTES)}.") from error
    except (ValueError, msgpack.UnpackException) as error:
        raise SnapshotError(_NOT_ONE) from error
    if read != fed:
        raise SnapshotError("It ends in the middle of a change.")


def _expanded(pieces: Iterable[bytes], most: int) -> Iterator[bytes]:
    gzip, total = zlib.decompressobj(_GZIP), 0
    try:
        for piece in pieces:
            while not gzip.eof and (more := gzip.decompress(piece, _STEP)):
                piece, total = gzip.unconsumed_tail, total + len(more)
                if total > most:
                    raise SnapshotError(f"It expands past the limit of {size_text(most)} for its size.")
                yield more
    except zlib.error as error:
        raise SnapshotError(_NOT_ONE) from error
    if not gzip.eof:
        raise SnapshotError("It is incomplete.")
