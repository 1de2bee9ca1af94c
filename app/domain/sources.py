"""What a stream may name as its source: a network camera, a local camera or a video file."""

import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from urllib.parse import quote, unquote_to_bytes, urlsplit

from app.errors import InputError

SCHEMES = ("rtsp", "rtsps", "http", "https")
MASK = "***"
# FFmpeg answers only MD5 challenges, and reports any other as a refused login.
REFUSED_LOGIN = "wrong password or user name; if they are right, set the camera's digest algorithm to MD5, not SHA-256"

_URL = re.compile(r"([a-z][a-z0-9+.-]*)://(.*)", re.IGNORECASE | re.DOTALL)
_DEVICE = re.compile(r"(?:/dev/video)?([0-9]{1,3})|/dev/v4l/by-(?:id|path)/\w[\w.:+-]*")
_IP_THEN_PATH = r"(?:[0-9]{1,3}(?:\.[0-9]{1,3}){3}|\[[0-9a-fA-F:]+\])(?::[0-9]+)?/"
_NO_LOGIN = re.compile(rf"{_IP_THEN_PATH}|[^:@/?#]*[/?#]")
_HOST = re.compile(r"(?:[\w.-]+|\[[0-9a-fA-F:.]+\])(?::[0-9]{1,5})?(?=[/?#]|$)", re.ASCII)
# Many cameras take their password in the path or the query.
_SECRET_PARAMETER = re.compile(r"((?:pass(?:word|wd)?|pwd|pw|loginpas|token|secret|key|auth)=)[^&]*", re.IGNORECASE)
_URL_PUNCTUATION = "%/:?=&;,+!$'()*@[]~"


@dataclass(frozen=True)
class NetworkCamera:
    scheme: str
    host: str
    path: str = field(repr=False)
    user: str | None = None
    password: str | None = field(default=None, repr=False)

    def __str__(self) -> str:
        """The address without its secrets."""
        path = _SECRET_PARAMETER.sub(rf"\1{MASK}", self.path)
        return replace(self, path=path, password=MASK if self.password else self.password).typed()

    def public(self) -> str:
        """The address with no user part or query, since any part of those may be a secret."""
        return str(replace(self, user=None, password=None, path=re.split("[?#&;]", self.path)[0]))

    def typed(self) -> str:
        login = ":".join(part for part in (self.user, self.password) if part is not None)
        return f"{self.scheme}://{login}{'@' * (self.user is not None)}{self.host}{self.path}"

    def urls(self) -> list[str]:
        """What to give FFmpeg. A login such as `a%41` may be encoded or meant as typed, so it has two readings."""
        address = self.host + quote(self.path, safe=_URL_PUNCTUATION)
        if self.user is None:
            return [f"{self.scheme}://{address}"]
        user, password = quote(unquote_to_bytes(self.user), safe=""), self.password or ""
        readings = dict.fromkeys([unquote_to_bytes(password), password.encode()])
        return [f"{self.scheme}://{user}:{quote(reading, safe='')}@{address}" for reading in readings]


@dataclass(frozen=True)
class LocalCamera:
    device: str

    def __str__(self) -> str:
        return self.device


@dataclass(frozen=True)
class VideoFile:
    """A file that must lie under `root`. Only the command line, whose user can read any file, gives no root."""

    name: str
    root: Path | None = None

    def __str__(self) -> str:
        return self.name

    def locate(self) -> Path:
        """The real path. Ask before each opening: a link may have changed."""
        try:
            path = Path(self.root or "", self.name).resolve()
            inside = self.root is None or path.is_relative_to(self.root.resolve())
            exists = inside and path.is_file()
        except (OSError, RuntimeError):  # a name too long, a loop of links
            inside, exists = True, False
        if not inside:
            raise InputError("a video file must be inside the media folder (--media-dir)")
        if not exists:
            # The name is not repeated: it may be a mistyped camera address with its password.
            place = " in the media folder (--media-dir)" if self.root else ""
            raise InputError(f"no such video file{place}; a camera's address starts with rtsp:// or http://")
        return path


Source = NetworkCamera | LocalCamera | VideoFile


def parse_source(text: str, media_dir: Path | None = None) -> Source:
    if not text.replace("\u00a0", " ").replace("\u202f", " ").isprintable():
        raise InputError("the source contains a control or invisible character")
    if url := _URL.fullmatch(text):
        return _parse_url(url[1].lower(), url[2])
    if device := _DEVICE.fullmatch(text):
        return LocalCamera(f"/dev/video{int(device[1])}" if device[1] else text)
    return VideoFile(text, media_dir)


def has_secret(source: Source) -> bool:
    return isinstance(source, NetworkCamera) and source.public() != source.typed()


def public_text(source: Source) -> str:
    """For the log, and for those who may only read."""
    return source.public() if isinstance(source, NetworkCamera) else str(source)


def is_same_camera(first: Source, second: Source) -> bool:
    """Whether two addresses differ in no more than how they log in."""
    if not (isinstance(first, NetworkCamera) and isinstance(second, NetworkCamera)):
        return False
    return str(first) == str(replace(second, scheme=first.scheme, user=first.user, password=first.password))


def may_be_recording(source: Source) -> bool:
    return isinstance(source, VideoFile) or (isinstance(source, NetworkCamera) and source.scheme.startswith("http"))


def restore_secrets(edited: str, stored: str) -> str:
    """The source meant by `edited`, which may be a copy of the masked form of `stored`."""
    new, old = parse_source(edited), parse_source(stored)
    if edited == str(old):
        return stored
    if not isinstance(new, NetworkCamera) or not (new.password == MASK or f"={MASK}" in new.path):
        return edited
    same_camera = isinstance(old, NetworkCamera) and (new.scheme, new.host) == (old.scheme, old.host)
    if not same_camera or f"={MASK}" in new.path:
        raise InputError(f"the address has changed, so type the password in place of {MASK}")
    assert isinstance(old, NetworkCamera)
    return replace(new, password=old.password).typed()


def _parse_url(scheme: str, rest: str) -> NetworkCamera:
    if scheme not in SCHEMES:
        raise InputError(f"a camera's address must start with {', '.join(f'{name}://' for name in SCHEMES)}")
    login, address = _split_login(rest)
    host = _HOST.match(address)
    if not host or not _is_valid(host[0]):
        raise InputError(
            f"the camera's address has no valid host and port; expected {scheme}://user:password@host/path"
        )
    user, colon, password = (login or "").partition(":")
    return NetworkCamera(scheme, host[0], address[host.end() :], login and user, password if colon else None)


def _split_login(rest: str) -> tuple[str | None, str]:
    """A raw password may hold any character, so it runs to the last `@`, unless an IP address shows an earlier end."""
    if "@" not in rest or _NO_LOGIN.match(rest):
        return None, rest
    before_ip = re.search(f"@(?={_IP_THEN_PATH})", rest)
    end = before_ip.start() if before_ip else rest.rindex("@")
    return rest[:end] or None, rest[end + 1 :]


def _is_valid(host: str) -> bool:
    try:
        return urlsplit(f"//{host}").port != 0
    except ValueError:
        return False
