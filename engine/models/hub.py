"""The GGUF files of any repository on the model hub."""

import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, Any
from urllib.parse import quote, unquote, urlsplit

from engine.errors import DownloadError, InputError
from engine.files import size_text
from engine.models.catalogue import Entry, RemoteFile, hub_address
from engine.models.download import asked_wait, too_many_requests
from engine.models.header import PART

if TYPE_CHECKING:  # it is slow to import, and she is mostly offline
    import httpx

_HOSTS = ("huggingface.co", "www.huggingface.co", "hf.co")
_NAME = r"[A-Za-z0-9][\w.-]{0,95}"
_PATH = re.compile(
    rf"({_NAME}/{_NAME})(?::([\w.-]+)|/(?:blob|resolve|tree)/([\w.-]+)(?:/(.+))?|/([^:]+\.gguf))?", re.ASCII
)
_QUANTISATION = re.compile(
    r"(?i)(?<![a-z\d])(?:UD-)?(?:[IT]?Q\d|B?F(?:16|32)|FP(?:16|32)|MXFP4)(?:_[A-Z\d]+)*"
)
_ADD_ON = re.compile(r"(?i)mmproj|imatrix")
_USUAL = ("Q4_K_M", "Q4_K_S", "Q4_0", "Q4_K", "IQ4_XS", "Q5_K_M", "Q6_K", "Q8_0")
_MOST_BYTES = 20_000_000  # of a listing


@dataclass(frozen=True)
class Address:
    repository: str
    revision: str = "main"
    wanted: str = ""
    """A quantisation, a file or a folder."""

    @classmethod
    def read(cls, typed: str) -> "Address":
        """hf:OWNER/REPO[:QUANT], or the address of its page or of one of its files."""
        path = typed.strip().strip("\"'")
        if path.lower().startswith("hf:"):
            path = path[3:]
        elif is_on_hub(path):
            parts = urlsplit(path if "://" in path else f"//{path}")
            path = parts.path + "".join(
                f"/{each}" for each in re.findall(r"show_file_info=([^&]+)", parts.query)
            )
        if not (found := _PATH.fullmatch(unquote(path).strip("/"))):
            raise InputError("Name a model as OWNER/REPO, or paste the address of its page on Hugging Face.")
        return cls(found[1], found[3] or "main", found[2] or found[4] or found[5] or "")


def is_on_hub(typed: str) -> bool:
    bare = re.sub("^https?://", "", typed.strip().lower())
    return bare.startswith(
        ("hf:", *(f"{host}/" for host in (*_HOSTS, urlsplit(hub_address()).netloc) if host))
    )


def client(token: str) -> "httpx.Client":
    """httpx leaves the token behind when the hub sends it on to another host."""
    import httpx

    if not (token.isascii() and token.isprintable()):
        raise InputError("The Hugging Face token has characters that no token can have.")
    return httpx.Client(headers={"Authorization": f"Bearer {token}"} if token else {}, follow_redirects=True)


def gated(repository: str) -> DownloadError:
    return DownloadError(
        f"{repository} is gated. Accept its terms at {hub_address()}/{repository}, and give Luna a token of "
        "that account: in HF_TOKEN, or under Find on Hugging Face in Models."
    )


def offers(address: Address, token: str) -> list[Entry]:
    """One for each quantisation, the smallest first. A model that is split over several files is one."""
    about = _about(address, token)
    try:
        groups: dict[str, list[Any]] = defaultdict(list)
        for file in sorted(about["siblings"], key=lambda each: each["rfilename"]):
            if (name := file["rfilename"]).lower().endswith(".gguf") and not _ADD_ON.search(name):
                groups[PART.sub("", name[:-5])].append(file)
        hashes = [str((file.get("lfs") or {}).get("sha256")) for files in groups.values() for file in files]
        if about.get("gated") and not (token and all(map(_is_hash, hashes))):
            raise gated(address.repository)
        found = [_entry(about, address, stem, files) for stem, files in groups.items() if _whole(files)]
    except (KeyError, TypeError, AttributeError, ValueError) as error:
        raise DownloadError(f"{hub_address()} does not answer as the model hub does.") from error
    if not found:
        raise InputError(
            f"{address.repository} has no GGUF model with a checksum. Look for a GGUF copy of it."
        )
    return sorted(found, key=lambda each: each.bytes)


def chosen(address: Address, entries: list[Entry], room: int) -> Entry:
    """The one that is named. With none named, the usual one, or else the largest within `room` bytes."""
    wanted = address.wanted.lower()
    if not wanted:
        fitting = [each for each in entries if each.bytes <= room] or entries[:1]
        usual = (each for name in _USUAL for each in fitting if each.quantisation == name)
        return next(usual, fitting[-1])
    named = [each for each in entries if is_named(each, wanted)]
    if len(named) == 1:
        return named[0]
    if named:
        listed = ", ".join(each.files[0].name for each in named)
        raise InputError(f"{address.repository} has several of those. Name one after a slash: {listed}.")
    listed = ", ".join(f"{each.quantisation} ({size_text(each.bytes)})" for each in entries)
    raise InputError(f"{address.repository} has no {address.wanted}. It has: {listed}.")


def is_named(entry: Entry, wanted: str) -> bool:
    paths = (PurePosixPath(file.name.lower()) for file in entry.files)
    names = (name for path in paths for name in (str(path), path.name, str(path.parent)))
    return wanted.lower() in (entry.quantisation.lower(), *names)


def _about(address: Address, token: str) -> Any:
    import httpx

    url = f"{hub_address()}/api/models/{address.repository}"
    url += f"/revision/{quote(address.revision)}" * (address.revision != "main")
    try:
        with client(token) as hub:
            answer = hub.get(url, params={"blobs": "true"}, timeout=30)
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise DownloadError(
            f"Luna could not reach {hub_address()} ({error}). Check your connection."
        ) from error
    status, host = answer.status_code, answer.url.host
    if answer.headers.get("x-error-code") == "GatedRepo":
        raise gated(address.repository)
    if status == 429:
        raise too_many_requests(host, asked_wait(answer))
    if status in (401, 403, 404):
        why = "it is private, or the token is wrong" if token else "it is private, and needs a token"
        raise InputError(
            f"{host} does not show {address.repository} (HTTP {status}). Check its name, unless {why}."
        )
    if (
        status != 200
        or "json" not in answer.headers.get("content-type", "")
        or len(answer.content) > _MOST_BYTES
    ):
        raise DownloadError(f"{host} did not list {address.repository} (HTTP {status}). Try again later.")
    try:
        return answer.json()
    except ValueError as error:
        raise DownloadError(f"{host} does not answer as the model hub does.") from error


def _is_hash(text: str) -> bool:
    return bool(re.fullmatch("[0-9a-f]{64}", text))


def _whole(files: list[Any]) -> bool:
    split = PART.search(files[0]["rfilename"][:-5])
    hashed = all(_is_hash(str((file.get("lfs") or {}).get("sha256"))) for file in files)
    return hashed and len(files) == (int(split[2]) if split else 1)


def _entry(about: Any, address: Address, stem: str, files: list[Any]) -> Entry:
    """Two makers' files of one model often have the same name, so the maker's goes first."""
    remote = tuple(
        RemoteFile(each["rfilename"], int(each["lfs"]["size"]), each["lfs"]["sha256"]) for each in files
    )
    owner, _, repository = address.repository.partition("/")
    title, kinds = PurePosixPath(stem).name, _QUANTISATION.findall(stem)
    model = re.sub(r"(?i)[-_.]gguf$", "", repository)
    title = title if model.lower() in title.lower() else f"{model} {stem.replace('/', ' ')}"
    return Entry(
        name=re.sub(r"[^a-z0-9_.]+", "-", f"{owner} {title}".lower())[-100:].strip("-."),
        title=title,
        role="chat",
        about=f"From {address.repository} on Hugging Face.",
        licence=str((about.get("cardData") or {}).get("license") or "See its page for the licence"),
        bytes=sum(each.bytes for each in remote),
        repository=address.repository,
        revision=sha if re.fullmatch("[0-9a-f]{40}", sha := str(about.get("sha"))) else address.revision,
        files=remote,
        quantisation=kinds[-1].upper() if kinds else PurePosixPath(stem).name,
    )
