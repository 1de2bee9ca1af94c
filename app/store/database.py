"""The SQLite database, used from one thread in the order asked."""

import asyncio
import errno
import logging
import shutil
import sqlite3
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from app import limits
from app.errors import StorageError
from app.store import destinations, last_good, schema, site
from app.store.opening import DATABASE, LAST_GOOD, SET_ASIDE, is_damage, open_database, transaction

logger = logging.getLogger(__name__)

T = TypeVar("T")
Work = Callable[[sqlite3.Connection], T]

LOW_SPACE_BYTES = 16 * limits.MIB
RETRY_S = 2.0
_CORRUPT = "the database is corrupt: restart the service to rebuild it from the last good copy"
_AFTER_SETTING_ASIDE = {LAST_GOOD: "so streams and tokens were lost", DATABASE: "and the last good copy was used"}


class Database:
    """Each piece of work is one transaction, on the disk by the time it returns."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._fault: str | None = None
        self._unread: list[str] = []
        self._thread = ThreadPoolExecutor(1, "database")
        try:
            folder.mkdir(0o700, parents=True, exist_ok=True)
            self._connection = open_database(folder)
        except (sqlite3.Error, OSError) as error:
            raise StorageError(f"cannot use the data folder {folder}: {_explain(error)}") from None
        self._copy_configuration()

    def submit(self, work: Work[T]) -> Future[T]:
        """Queue work without waiting for it. A failure shows in `problems`."""
        return self._thread.submit(self._run, work)

    async def run(self, work: Work[T]) -> T:
        """Raises StorageError if the disk or the database fails."""
        return await asyncio.shield(asyncio.wrap_future(self.submit(work)))

    async def configure(self, work: Work[T]) -> T:
        """`run` for changes to `schema.CONFIGURATION_TABLES`: it also renews their last good copy."""
        value = await self.run(work)
        await asyncio.wrap_future(self._thread.submit(self._copy_configuration))
        return value

    async def heal(self) -> None:
        """For ever: while writing fails, keep trying it, so that the problem clears when its cause does."""
        while True:
            await asyncio.sleep(RETRY_S)
            if self._fault and self._fault != _CORRUPT:
                await asyncio.wrap_future(self._thread.submit(self._try_writing))

    def problems(self) -> list[str]:
        found = [self._fault] if self._fault else []
        with suppress(OSError):  # a lost disk shows as a fault at the next write
            if not found and shutil.disk_usage(self.folder).free < LOW_SPACE_BYTES:
                found.append(f"the disk is full or nearly so: under {LOW_SPACE_BYTES // limits.MIB} MiB are free")
            for name, outcome in _AFTER_SETTING_ASIDE.items():
                found += [
                    f"a corrupt file was set aside as {path.name}, {outcome}; move it away to clear this"
                    for path in sorted(self.folder.glob(f"{name}{SET_ASIDE}*"))
                ]
        if self._unread:
            found.append(f"settings of the site or a destination cannot be read: {', '.join(self._unread)}")
        return found

    def close(self) -> None:
        self._thread.shutdown()
        self._connection.close()

    def _run(self, work: Work[T]) -> T:
        try:
            with transaction(self._connection):
                return work(self._connection)
        except (sqlite3.IntegrityError, sqlite3.ProgrammingError):
            logger.exception("a statement is wrong")
            raise
        except (sqlite3.Error, OSError) as error:
            raise StorageError(self._note(error)) from None

    def _copy_configuration(self) -> bool:
        if self._fault == _CORRUPT:
            return False
        try:
            unread = (name for each in destinations.read(self._connection) for name in each.unread)
            self._unread = sorted({*site.read(self._connection).unread, *unread})
            last_good.save(self._connection, self.folder / LAST_GOOD)
            # SQLite takes a damaged log for a short one, and would go back to an older configuration in silence.
            self._connection.execute("PRAGMA wal_checkpoint(RESTART)")
        except (sqlite3.Error, OSError) as error:
            self._note(error)
            return False
        return True

    def _try_writing(self) -> None:
        with suppress(StorageError):
            self._run(lambda connection: connection.execute(f"PRAGMA user_version = {schema.version(connection)}"))
            if self._copy_configuration():
                self._fault = None
                logger.info("the data folder can be written again")

    def _note(self, error: sqlite3.Error | OSError) -> str:
        fault = _CORRUPT if is_damage(error) else f"nothing can be saved: {_explain(error)}"
        if self._fault not in (fault, _CORRUPT):
            logger.error("%s", fault)
            self._fault = fault
        return fault


def _explain(error: sqlite3.Error | OSError) -> str:
    code = getattr(error, "sqlite_errorcode", None)
    if code == sqlite3.SQLITE_BUSY:
        return "another mspw is using it"
    if isinstance(error, OSError):
        return "the disk is full" if error.errno in (errno.ENOSPC, errno.EDQUOT) else str(error.strerror)
    return "the disk is full" if code == sqlite3.SQLITE_FULL else str(error)
