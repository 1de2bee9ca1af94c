"""SOAP 1.2 messages, as ONVIF uses them. Replies are searched by local names, since cameras mix up namespaces."""

import base64
import hashlib
import secrets
from datetime import datetime
from xml.etree.ElementTree import Element, ParseError, fromstring
from xml.sax.saxutils import escape

_WSS = "http://docs.oasis-open.org/wss/2004/01/oasis-200401-wss"


def envelope(body: str, header: str = "") -> bytes:
    return (
        '<?xml version="1.0" encoding="UTF-8"?><s:Envelope xmlns:s="http://www.w3.org/2003/05/soap-envelope">'
        f"<s:Header>{header}</s:Header><s:Body>{body}</s:Body></s:Envelope>"
    ).encode()


def username_token(user: str, password: str, now: datetime) -> str:
    """The header of WS-Security's UsernameToken profile. `now` is in UTC, by the camera's clock."""
    nonce, created = secrets.token_bytes(16), f"{now:%Y-%m-%dT%H:%M:%SZ}"
    digest = hashlib.sha1(nonce + created.encode() + password.encode()).digest()
    return (
        f'<w:Security xmlns:w="{_WSS}-wssecurity-secext-1.0.xsd" xmlns:u="{_WSS}-wssecurity-utility-1.0.xsd">'
        f"<w:UsernameToken><w:Username>{escape(user)}</w:Username>"
        f'<w:Password Type="{_WSS}-username-token-profile-1.0#PasswordDigest">{_base64(digest)}</w:Password>'
        f'<w:Nonce EncodingType="{_WSS}-soap-message-security-1.0#Base64Binary">{_base64(nonce)}</w:Nonce>'
        f"<u:Created>{created}</u:Created></w:UsernameToken></w:Security>"
    )


def parse(data: bytes) -> Element:
    """An empty element if that is not XML, or has a document type, which SOAP forbids."""
    text = data.decode("utf-8-sig", errors="replace").strip("\0 \r\n")
    try:
        return Element("") if "<!DOCTYPE" in text or "\0" in text else fromstring(text)
    except ParseError:
        return Element("")


def find_all(element: Element, path: str) -> list[Element]:
    """`path` is local names between slashes. The first may lie at any depth."""
    return element.findall(".//" + "/".join(f"{{*}}{name}" for name in path.split("/")))


def text_at(element: Element, path: str) -> str:
    return next(((found.text or "").strip() for found in find_all(element, path)), "")


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()
