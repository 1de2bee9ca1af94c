"""The `checkpoints` table: the latest of each stored stream. One is deleted with its stream."""

import logging
import sqlite3

from pydantic import ValidationError

from app.domain.checkpoint import Checkpoint

logger = logging.getLogger(__name__)


def load(stream: str, connection: sqlite3.Connection) -> Checkpoint:
    """A stream can run without its checkpoint, so one that cannot be read stops nothing."""
    row = connection.execute("SELECT checkpoint FROM checkpoints WHERE stream = ?", (stream,)).fetchone()
    try:
        return Checkpoint.model_validate_json(row[0]) if row else Checkpoint()
    except ValidationError:
        logger.warning("stream %s starts afresh, because its checkpoint cannot be read", stream)
        return Checkpoint()


def save(stream: str, checkpoint: Checkpoint, connection: sqlite3.Connection) -> None:
    connection.execute(
        "INSERT OR REPLACE INTO checkpoints SELECT name, ? FROM streams WHERE name = ?",
        (checkpoint.model_dump_json(), stream),
    )
