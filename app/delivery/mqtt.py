"""One connection to a broker: events at QoS 1, and retained topics kept as they should be."""

import asyncio
import logging
import re
import ssl
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from functools import partial
from urllib.parse import urlsplit

import aiomqtt

from app.delivery.faults import DeliveryError
from app.delivery.outbox import Outbox
from app.delivery.switch import Switch
from app.delivery.topics import OFFLINE, ONLINE, Topics
from app.domain.events import Event, EventType
from app.errors import InputError, StorageError

logger = logging.getLogger(__name__)

TIMEOUT_S = 15.0
KEEPALIVE_S = 20
REFRESH_S = 1.0
ECHO_S = 3.0
_GOODBYE_S = 0.5

Retained = Callable[[Topics], Awaitable[dict[str, str]]]

_closing: set[asyncio.Task[None]] = set()  # the event loop holds its tasks only weakly


async def deliver_by_mqtt(outbox: Outbox, retained: Retained, switch: Switch) -> None:
    """`retained` gives the topics as they should be now."""
    topics = Topics(outbox.destination)
    try:
        async with _connected(await _client(outbox, topics)) as client:
            await _Session(client, topics, retained, switch).run(outbox)
    except* aiomqtt.MqttError as errors:
        cause = re.sub(r"\[(Errno |code:)-?\d+\] ", "", str(errors.exceptions[0]))
        raise DeliveryError(f"the broker cannot be used: {cause}") from None


@asynccontextmanager
async def _connected(client: aiomqtt.Client) -> AsyncIterator[aiomqtt.Client]:
    """aiomqtt leaves its socket open if it is cancelled as it connects, so it is left to finish, and then closed."""
    async with AsyncExitStack() as stack:
        connecting = asyncio.ensure_future(stack.enter_async_context(client))
        try:
            await asyncio.shield(connecting)
        except asyncio.CancelledError:
            _closing.add(closing := asyncio.create_task(_close_when_connected(connecting, stack)))
            closing.add_done_callback(_closing.discard)
            raise
        yield client


async def _close_when_connected(connecting: Awaitable[object], stack: AsyncExitStack) -> None:
    with suppress(aiomqtt.MqttError):
        await connecting
        await stack.aclose()


async def _client(outbox: Outbox, topics: Topics) -> aiomqtt.Client:
    destination, address = outbox.destination, urlsplit(outbox.destination.url)
    tls = await asyncio.to_thread(ssl.create_default_context) if address.scheme == "mqtts" else None
    return aiomqtt.Client(
        str(address.hostname),
        address.port or (8883 if tls else 1883),
        username=destination.username or ("" if destination.password else None),
        password=destination.password,
        identifier=topics.node,
        will=aiomqtt.Will(topics.status, OFFLINE, qos=1, retain=True),
        keepalive=KEEPALIVE_S,
        timeout=TIMEOUT_S,
        tls_context=tls,
    )


class _Session:
    def __init__(self, client: aiomqtt.Client, topics: Topics, retained: Retained, switch: Switch) -> None:
        self._switch = switch
        self._client = client
        self._topics = topics
        self._retained = retained
        self._on_broker: dict[str, str] = {}
        self._echoed = asyncio.Event()

    async def run(self, outbox: Outbox) -> None:
        try:
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(self._listen())
                # First, so that a stale count is never shown as available, and a new entity misses no event.
                await self._refresh()
                await self._client.subscribe(self._topics.own_discovery)
                if outbox.destination.home_assistant:
                    await self._client.subscribe(self._topics.command, qos=1)
                outbox.succeed()
                tasks.create_task(outbox.drain(partial(self._send, outbox)))
                while True:
                    await asyncio.sleep(REFRESH_S)
                    await self._refresh()
        except asyncio.CancelledError:  # a broker sends no will for a client that leaves politely
            with suppress(aiomqtt.MqttError):
                await self._client.publish(self._topics.status, OFFLINE, qos=1, retain=True, timeout=_GOODBYE_S)
            raise

    async def _send(self, outbox: Outbox, event: Event) -> None:
        if event.type is EventType.TEST:
            outbox.doubt = await self._test(event)
        else:
            await self._publish(event)

    async def _publish(self, event: Event) -> None:
        await self._client.publish(self._topics.events(event.stream), event.to_json(), qos=1)

    async def _test(self, event: Event) -> str | None:
        """A broker acknowledges what its access list denies, and drops it. So a test must be heard again."""
        topic = self._topics.events(event.stream)
        self._echoed.clear()
        await self._client.subscribe(topic)
        await self._publish(event)
        with suppress(TimeoutError):
            await asyncio.wait_for(self._echoed.wait(), ECHO_S)
        await self._client.unsubscribe(topic)
        advice = f"let this user write and read {topic} and the topics beside it in its access list"
        return None if self._echoed.is_set() else f"the broker took the test but did not pass it on: {advice}"

    async def _listen(self) -> None:
        """Learns of entities left from earlier connections, and raises as soon as this one is lost."""
        async for message in self._client.messages:
            if message.topic.value == self._topics.events(""):
                self._echoed.set()
            elif message.topic.value == self._topics.command:
                if not message.retain:  # a retained one would disarm the site at every reconnection
                    await self._obey(message.payload)
            elif message.retain:
                self._on_broker.setdefault(message.topic.value, "left over")

    async def _obey(self, command: bytes) -> None:
        try:
            await self._switch.obey(command)
        except (InputError, StorageError) as error:
            logger.warning("a command on %s is ignored: %s", self._topics.command, error)

    async def _refresh(self) -> None:
        """An empty message removes a retained one."""
        wanted = await self._retained(self._topics) | {self._topics.status: ONLINE}
        changes = dict.fromkeys(self._on_broker.keys() - wanted.keys(), "")
        changes |= {topic: text for topic, text in wanted.items() if self._on_broker.get(topic) != text}
        self._on_broker = wanted
        for topic, text in changes.items():
            await self._client.publish(topic, text, qos=1, retain=True)
