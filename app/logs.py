"""The service's log, on standard error."""

import logging


def log_as_service() -> None:
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s", force=True)
    logging.getLogger("app").setLevel(logging.INFO)
    # It warns of each malformed upload, which the sender is told of already.
    logging.getLogger("python_multipart").setLevel(logging.CRITICAL)
