"""An edit of a destination, which may be a read sent back with its secrets masked."""

from collections.abc import Mapping
from urllib.parse import urlsplit

from app.domain.addresses import masked
from app.domain.destinations import Destination
from app.domain.sources import MASK
from app.errors import InputError


def edited(old: Destination, changes: Mapping[str, object]) -> Destination:
    """A secret that is not given again stays, unless it would then go to another host."""
    new = old.model_copy(update=changes)
    if new.name != old.name:
        raise InputError("a destination cannot be renamed: add it under the new name and delete this one")
    url = old.url if new.url == masked(old.url) else new.url
    if MASK in url and url != old.url:
        raise InputError(f"the address has changed, so give it whole, without {MASK}")
    kept = {name for name, value in new.headers.items() if value == MASK or "headers" not in changes}
    if unknown := kept - old.headers.keys():
        raise InputError(f"give the value of the header {min(unknown)} in place of {MASK}")
    if _host(url) != _host(old.url) and (kept or (old.password and "password" not in changes)):
        raise InputError(f"the host has changed, so give the {'headers' if kept else 'password'} again")
    return new.model_copy(update={"url": url, "headers": new.headers | {name: old.headers[name] for name in kept}})


def _host(url: str) -> str | None:
    try:
        return urlsplit(url).hostname
    except ValueError:  # an address of Apprise's need not be a URL
        return url
