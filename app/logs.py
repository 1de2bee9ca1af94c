"""The service's log, on standard error."""

import logging
import time
import warnings

REPEAT_S = 600.0


class _WithoutRepeats(logging.Filter):
    """Passes each error once in ten minutes, so that one which recurs cannot fill the disk."""

    def __init__(self) -> None:
        super().__init__()
        self._passed_s: dict[str, float] = {}

    def filter(self, record: logging.LogRecord) -> bool:
        if record.levelno < logging.ERROR:
            return True
        now_s, text = time.monotonic(), f"{record.getMessage()} {record.exc_info and record.exc_info[1]!r}"
        recent = {each: time_s for each, time_s in self._passed_s.items() if now_s - time_s < REPEAT_S}
        self._passed_s = {text: now_s} | recent
        return text not in recent


def log_as_service() -> None:
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s", force=True)
    logging.getLogger().handlers[0].addFilter(_WithoutRepeats())
    logging.getLogger("app").setLevel(logging.INFO)
    # It warns of each malformed upload, which the sender is told of already.
    logging.getLogger("python_multipart").setLevel(logging.CRITICAL)
    # `requests` hides this one itself, but not reliably when it is imported in a thread.
    warnings.filterwarnings("ignore", "SOCKS support in urllib3")
