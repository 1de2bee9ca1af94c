"""Tells people of incidents, in words and with a picture. What has piled up becomes one summary."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from itertools import takewhile

from app.delivery.apprise_client import AppriseClient
from app.delivery.faults import DeliveryError
from app.delivery.outbox import Outbox
from app.delivery.weekly import WeeklyReport, Weeks
from app.domain.incidents import Message
from app.domain.wording import message_text, summary_text
from app.records.recorder import Recorder

STALE = timedelta(minutes=5)
MOST_ONE_BY_ONE = 5
_PICTURE_REFUSALS = 400, 413, 415


async def deliver_to_people(outbox: Outbox, recorder: Recorder, weekly: WeeklyReport) -> None:
    """Apprise blocks, so each destination has a thread of its own, and a silent one holds up no other."""
    thread, loop = ThreadPoolExecutor(1, "apprise"), asyncio.get_running_loop()

    async def send(owed: list[Message]) -> int:
        now = datetime.now(UTC)
        told = next_to_tell(owed, now)
        site, newest, titled = recorder.settings, told[-1], _with_titles(told, recorder.titles())
        text = summary_text(titled, site, now) if len(told) > 1 else message_text(titled[0], site, now)
        if newest.cause == "test" and outbox.destination.weekly_report:
            letter = await weekly.sample()
            await loop.run_in_executor(thread, client.send_letter, letter._replace(text=f"{text}\n\n{letter.text}"))
            return 1
        jpeg = newest.jpeg or await recorder.event_log.picture(newest.event.id)
        try:
            await loop.run_in_executor(thread, client.send, text, jpeg)
        except DeliveryError as error:
            if not (jpeg and error.status in _PICTURE_REFUSALS):
                raise
            await loop.run_in_executor(thread, client.send, text, None)
            outbox.warning = f"it takes messages, but refuses their pictures: {error}"
        else:
            outbox.warning = None if jpeg else outbox.warning
        return len(told)

    async def send_report(weeks: Weeks) -> None:
        await loop.run_in_executor(thread, client.send_letter, await weekly.letter(weeks))

    async def report() -> None:
        if outbox.destination.weekly_report:
            await outbox.report(weekly.monday, send_report)

    try:
        client = await loop.run_in_executor(thread, AppriseClient, outbox.destination)
        await outbox.drain_messages(send, report)
    finally:
        thread.shutdown(wait=False)


def _with_titles(messages: list[Message], titles: dict[str, str]) -> list[Message]:
    """Copies in which each camera has the name that people know it by."""
    events = (
        each.event.model_copy(update={"stream": titles.get(each.event.stream, each.event.stream)}) for each in messages
    )
    return [each.model_copy(update={"event": event}) for each, event in zip(messages, events, strict=True)]


def next_to_tell(owed: list[Message], now: datetime) -> list[Message]:
    """The first message, or as many as belong in a summary. A test is always sent as itself."""
    alerts = list(takewhile(lambda message: message.cause != "test", owed))
    is_backlog = alerts and (len(alerts) > MOST_ONE_BY_ONE or now - alerts[0].time > STALE)
    return alerts if is_backlog else owed[:1]
