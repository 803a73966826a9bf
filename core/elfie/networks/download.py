"""One anonymous request to the Hugging Face hub.

This uses huggingface_hub's URL and client, so HF_ENDPOINT, HF_HUB_OFFLINE and proxies apply. `hf_hub_download` is
not used: offline it retries for a long time, and it describes the caller's environment to the server.
"""

import math
import os
import queue
import threading
import time
from collections.abc import Generator

_POLL_INTERVAL_SECONDS = 0.2
_PROXY_VARIABLES = ("all_proxy", "http_proxy", "https_proxy")


class DownloadError(Exception):
    """A download failed. The message is a short cause."""


def download_file(repository: str, name: str, first_byte_timeout_seconds: float = math.inf) -> Generator[bytes]:
    """Yield the content of file `name` in `repository`, in chunks. Closing the generator cancels the request.

    Empty chunks are yielded while no data arrives, so that the caller can cancel at any time. Each connection attempt
    and each read times out after HF_HUB_DOWNLOAD_TIMEOUT seconds.
    """
    # Slow to import, and needed only once per installation.
    from huggingface_hub import constants, get_session, hf_hub_url
    from huggingface_hub.errors import OfflineModeIsEnabled

    _normalize_socks_scheme()
    url, timeout_seconds = hf_hub_url(repository, name), constants.HF_HUB_DOWNLOAD_TIMEOUT
    chunks: queue.SimpleQueue[bytes | DownloadError | None] = queue.SimpleQueue()
    cancel_event = threading.Event()

    def receive_chunks() -> None:
        try:
            with get_session().stream("GET", url, timeout=timeout_seconds, follow_redirects=True) as response:
                if not response.is_success:
                    chunks.put(DownloadError(f"the server answered {response.status_code}"))
                    return
                for chunk in response.iter_bytes():
                    if cancel_event.is_set():
                        return
                    chunks.put(chunk)
            chunks.put(None)
        except OfflineModeIsEnabled:
            chunks.put(DownloadError("HF_HUB_OFFLINE is set"))
        except Exception as error:
            chunks.put(DownloadError(f"the connection failed ({type(error).__name__})"))

    # On a thread, because DNS resolution can be neither canceled nor given a timeout.
    threading.Thread(target=receive_chunks, name="elfie-download", daemon=True).start()
    deadline = time.monotonic() + first_byte_timeout_seconds
    try:
        while True:
            try:
                item = chunks.get(timeout=_POLL_INTERVAL_SECONDS)
                deadline = math.inf
            except queue.Empty:
                if time.monotonic() > deadline:
                    raise DownloadError(f"no answer within {first_byte_timeout_seconds:g} seconds") from None
                item = b""
            if isinstance(item, DownloadError):
                raise item
            if item is None:
                return
            yield item
    finally:
        cancel_event.set()


def _normalize_socks_scheme() -> None:
    """Rewrite socks://, which GNOME exports and the HTTP client rejects, as the equivalent socks5h://."""
    for variable, value in list(os.environ.items()):
        if variable.lower() in _PROXY_VARIABLES and value.startswith("socks://"):
            os.environ[variable] = value.replace("socks", "socks5h", 1)
