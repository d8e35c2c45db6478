"""OpenAI-compatible model servers: their addresses, and asking them things."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from ipaddress import ip_address
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote, urlsplit

from engine.errors import InputError, LinkError, MessageTooLongError, ModelError

if TYPE_CHECKING:  # it is slow to import, and she is mostly offline
    import httpx

_TOO_LONG = ("context size", "context length", "context_length", "maximum context", "too long")


def is_url(text: str) -> bool:
    return text.strip().lower().startswith(("http://", "https://"))


def is_nearby(host: str) -> bool:
    """On this device or its own network, by its name or number."""
    with suppress(ValueError):
        return not ip_address(host).is_global
    return "." not in host or host.endswith((".local", ".lan"))


@dataclass(frozen=True)
class Server:
    base: str
    """Up to and including /v1."""
    model: str
    """Empty for the first that it lists."""

    @classmethod
    def read(cls, url: str) -> "Server":
        """A model's name follows a #."""
        import httpx

        try:
            parts = urlsplit(url.strip())
            if not parts.hostname or parts.port == 0 or not httpx.URL(url.strip()).host:
                raise ValueError
        except (ValueError, httpx.InvalidURL):
            raise InputError(
                "That is not a server's address. It should look like http://localhost:8080/v1."
            ) from None
        if parts.username or parts.password or parts.query:
            raise InputError(
                "Leave the key out of the address, which is saved with each reply. Put it in LUNA_SERVER_KEY."
            )
        path = parts.path.rstrip("/").removesuffix("/chat/completions").removesuffix("/models") or "/v1"
        return cls(f"{parts.scheme}://{parts.netloc.lower()}{path}", unquote(parts.fragment))

    @property
    def url(self) -> str:
        return f"{self.base}#{self.model}" if self.model else self.base

    @property
    def host(self) -> str:
        return urlsplit(self.base).netloc

    @property
    def on_this_device(self) -> bool:
        return urlsplit(self.base).hostname in ("localhost", "127.0.0.1", "::1")

    def client(self, key: str) -> "httpx.Client":
        """A proxy is for the internet. LUNA_SERVER_KEY serves where no key has been saved."""
        import httpx

        name, key = urlsplit(self.base).hostname or "", (key or os.environ.get("LUNA_SERVER_KEY", "")).strip()
        if not (key.isascii() and key.isprintable()):
            raise InputError("The server's key has characters that no key can have.")
        return httpx.Client(
            base_url=f"{self.base}/",
            headers={"Authorization": f"Bearer {key}"} if key else {},
            timeout=httpx.Timeout(600, connect=5),
            # httpx's 5 s is the very moment at which llama-server hangs up.
            limits=httpx.Limits(keepalive_expiry=2),
            trust_env=not is_nearby(name),
            # Loading the authorities takes a while. Without `trust_env`, httpx would pass over SSL_CERT_FILE.
            verify=self.base.startswith("https") and httpx.create_ssl_context(),
        )

    def listed(self, client: "httpx.Client") -> dict[str, Any]:
        """What it says of the model."""
        with self.errors():
            models = self.checked(client.get("models", timeout=10)).json()["data"] or []
            chats = [each for each in models if "embed" not in each["id"]] or models
            wanted = [each for each in models if each["id"] in (self.model, f"{self.model}:latest")]
            if found := wanted if self.model else chats:
                return dict(found[0])
            names = ", ".join(each["id"] for each in models) or "none"
        raise ModelError(f"{self.host} has no model{f' {self.model!r}' * bool(self.model)}. It has: {names}.")

    def checked(self, response: "httpx.Response") -> "httpx.Response":
        if response.status_code == 200:
            return response
        response.read()
        if response.status_code in (401, 403):
            raise LinkError(
                f"{self.host} wants a key, or refused this one. Give it in LUNA_SERVER_KEY, or on the Models "
                "screen."
            )
        said: Any = ""
        with suppress(ValueError, AttributeError):
            said = response.json().get("error") or response.json()
        raise self.refusal(said or f"HTTP {response.status_code}. Does its address end in /v1?")

    def refusal(self, said: Any) -> ModelError | MessageTooLongError:
        words = str(said.get("message") or said.get("detail") or said if isinstance(said, dict) else said)[
            :300
        ]
        kind = MessageTooLongError if any(each in words.lower() for each in _TOO_LONG) else ModelError
        return kind(f"{self.host} refused: {words}")

    @contextmanager
    def errors(self) -> Iterator[None]:
        import httpx

        try:
            yield
        except (httpx.ConnectError, httpx.ConnectTimeout) as error:
            if "CERTIFICATE_VERIFY_FAILED" in str(error):
                raise LinkError(
                    f"{self.host} has a certificate that this device does not trust. Name it, or its "
                    "authority, in SSL_CERT_FILE."
                ) from error
            raise LinkError(f"No model server answers at {self.host} ({error}). Is it running?") from error
        except httpx.HTTPError as error:
            raise LinkError(f"The connection to {self.host} was lost ({type(error).__name__}).") from error
        except (ValueError, KeyError, TypeError, IndexError, AttributeError) as error:
            raise ModelError(f"{self.host} does not answer as an OpenAI-compatible server does.") from error
