"""The `disarmings` table."""

import sqlite3
from collections.abc import Iterable

from app.domain.disarming import Disarming
from app.store.salvage import salvage


def load(connection: sqlite3.Connection) -> list[Disarming]:
    """One that cannot be read whole is dropped, which leaves the site armed."""
    read = (salvage(Disarming, details) for (details,) in connection.execute("SELECT details FROM disarmings"))
    return [each.value for each in read if each.value and not each.unread]


def save(disarmings: Iterable[Disarming], connection: sqlite3.Connection) -> None:
    connection.execute("DELETE FROM disarmings")
    connection.executemany("INSERT INTO disarmings VALUES (?)", [(each.model_dump_json(),) for each in disarmings])
