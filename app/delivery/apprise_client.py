"""One service that Apprise speaks to."""

import logging
import re
from urllib.parse import parse_qs, quote, urlsplit

from apprise import Apprise, AppriseAsset, NotifyBase, NotifyFormat, NotifyType, OverflowMode
from apprise.attachment.memory import AttachMemory

from app.delivery.faults import DeliveryError, in_its_words
from app.delivery.weekly import Letter
from app.domain.destinations import DestinationSpec

TIMEOUT_S = 15.0

# Its log repeats parts of addresses. It is read from each result instead, and masked. Replies are only in its details.
logging.getLogger("apprise").propagate = False
logging.getLogger("apprise").setLevel(logging.DEBUG)

_MARKDOWN = re.compile(r"[\\*_~`|<>\[\]]|^[#-]", re.MULTILINE)
_STATUS = re.compile(r"error=([0-9]{3})")
_DETAILS = re.compile(r"(?:Response Details|\w+ Exception):\s*(?:b['\"])?(.*?)['\"]?", re.DOTALL)
_UNKNOWN = "Apprise cannot use this address: https://appriseit.com/services/ gives the form for each service"
_RETIRED = "Microsoft has retired these connectors: in the Teams channel, add a Workflows webhook, and give its address"


class AppriseClient:
    """Every call blocks. Raises DeliveryError for an address that cannot be used."""

    def __init__(self, destination: DestinationSpec) -> None:
        self._secrets = destination.secrets()
        self._service = _service_at(destination)
        self._apprise = Apprise(self._service)

    def send(self, text: str, jpeg: bytes | None) -> None:
        has_picture = jpeg and self._service.attachment_support
        self._notify(text, AttachMemory(jpeg, "snapshot.jpg", "image/jpeg") if has_picture else None)

    def send_letter(self, letter: Letter) -> None:
        """The page is attached, since mail programs drop the charts from a body."""
        self._notify(letter.text, AttachMemory(letter.html, letter.file_name, "text/html"))

    def _notify(self, text: str, file: AttachMemory | None) -> None:
        """Apprise keeps text as text in each service's format, but for Discord, which reads all as Markdown."""
        title = text.partition("\n")[0] if self._service.service_name == "E-Mail" else ""
        if self._service.service_name == "Discord":
            text = _MARKDOWN.sub(r"\\\g<0>", text)
        with self._apprise.notify(
            text, title, NotifyType.WARNING, NotifyFormat.TEXT, attach=file, log_level=logging.DEBUG
        ) as result:
            if not result:
                raise self._failure([(entry.level, entry.message) for entry in result.logs()])

    def _failure(self, log: list[tuple[str, str]]) -> DeliveryError:
        warnings = [message for level, message in log if level in ("WARNING", "ERROR")][:1]
        details = [found[1] for _, message in log if (found := _DETAILS.fullmatch(message))][:1]
        cause = in_its_words(" ".join(warnings + details), self._secrets) or "it did not take the message"
        status = _STATUS.search(" ".join(warnings))
        return DeliveryError(cause, int(status[1]) if status else None)


def _service_at(destination: DestinationSpec) -> NotifyBase:
    """With no logo, which phones would fetch from Apprise's own site."""
    asset = AppriseAsset(
        app_id="mspw",
        app_desc="mspw",
        app_url="",
        image_url_mask="",
        image_url_logo="",
        image_path_mask=False,
        interpret_emojis=False,
        async_mode=False,
    )
    service = Apprise.instantiate(_apprise_url(destination), asset)
    if service is None:
        raise DeliveryError(_RETIRED if ".webhook.office.com" in destination.url else _UNKNOWN)
    service.socket_connect_timeout = max(service.socket_connect_timeout, TIMEOUT_S)
    service.socket_read_timeout = max(service.socket_read_timeout, TIMEOUT_S)
    if service.service_name in ("Discord", "Telegram"):  # they refuse a long summary, which would hold back the rest
        service.overflow_mode = OverflowMode.SPLIT
    if service.service_name == "Discord":
        setattr(service, "parse", False)  # noqa: B010  # so that a zone named @everyone calls nobody
    return service


def _apprise_url(destination: DestinationSpec) -> str:
    url = re.sub(r"^https://(ptb|canary)\.discord", "https://discord", destination.url)
    url = re.sub(r"^(https://discord(?:app)?\.com/api)/v[0-9]+/", r"\1/", url)
    url = re.sub(r"^(https://discord.*[?&])thread_id=", r"\1thread=", url)
    if bot := re.match(r"https://api\.telegram\.org/bot([^/?]+)", url):
        query = parse_qs(urlsplit(url).query)
        return f"tgram://{bot[1]}/{':'.join(query.get('chat_id', []) + query.get('message_thread_id', []))}"
    url = re.sub(r"^https://ntfy\.sh/", "ntfys://ntfy.sh/", url)
    if login := [quote(part, safe="") for part in (destination.username, destination.password) if part]:
        return url.replace("://", f"://{':'.join(login)}@", 1)
    return url
