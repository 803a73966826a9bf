"""Reducing stream addresses to what may be displayed, logged or saved.

Cameras take credentials in the user information, in the path and under any query parameter, so only the scheme, the
host and the port are kept.
"""

import re

MASK = "***"

_SCHEME = r"[A-Za-z][A-Za-z0-9+.-]{1,30}://"
_HOST_AND_PORT = re.compile(r"(?:[\w.-]+|\[[\w:.%]+\])(?::\d{1,5})?")
_ADDRESS_PARTS = re.compile(rf"(?P<scheme>{_SCHEME})?(?P<authority>[^/?#]*)(?P<path>.*)", re.DOTALL)
_SCHEMELESS_CREDENTIALS = r"""
    (?![A-Za-z]:[/\\]) (?:\w*//)? [^\s/\\:'"(]* : \S+ (?:[ ]\S+){0,3}? @ [\w\[]  # user:password@host
    | [\w.-]+ (?::\d+)? (?:/[^\s?]*)? \? \S* =                                   # host/path?name=value
    | [\w-]+ (?:(?:\.[\w-]+)+ (?::\d+)? | :\d+) / \S* =                          # host.domain/name=value
"""
_SCHEMELESS_ADDRESS = re.compile(
    rf"{_SCHEMELESS_CREDENTIALS} | (?:\d+(?:\.\d+){{3}} | [\w.-]+:\d+) (?::\d+)? (?:/|$)", re.VERBOSE
)
# People paste passwords unescaped, so in text a URL extends at least to the last @ before the next URL.
_ADDRESS_IN_TEXT = re.compile(
    rf"""(?: {_SCHEME} (?![,.]?(?:\s|$)) (?:(?:(?!://).)*@)? | (?<![^\s'"(]) (?!\S*://) (?:{_SCHEMELESS_CREDENTIALS}) )
    \S*? (?=[:,;'")]* \.? (?:\s|$))""",
    re.VERBOSE,
)


def get_scheme(address: str) -> str:
    """Return the scheme of `address` in lowercase, or "" if it has none."""
    match = re.match(_SCHEME, address)
    return match[0].removesuffix("://").lower() if match else ""


def is_schemeless_address(text: str) -> bool:
    """Return whether `text` has the syntax of a URL whose scheme is missing or mistyped."""
    return _SCHEMELESS_ADDRESS.match(text) is not None


def redact_address(address: str) -> str:
    """Return "scheme://host:port/***". The host is masked too if it could be part of a password."""
    parts = _ADDRESS_PARTS.fullmatch(address)
    assert parts is not None
    scheme, authority, path = (parts["scheme"] or "").lower(), parts["authority"], parts["path"]
    host = authority.rpartition("@")[2]
    is_ambiguous = "@" in path and (":" in authority or "@" in authority)
    if is_ambiguous or not _HOST_AND_PORT.fullmatch(host):
        return scheme + MASK
    return f"{scheme}{host}/{MASK}" if path.strip("/") else scheme + host


def redact_secrets(text: str) -> str:
    """Return `text` with `redact_address` applied to each address in it."""
    return _ADDRESS_IN_TEXT.sub(lambda match: redact_address(match[0]), text)
