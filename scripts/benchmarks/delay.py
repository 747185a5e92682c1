#!/usr/bin/env python3
"""delay.py PORT TARGET MILLISECONDS: forwards PORT to the port TARGET on loopback, with a delay.

MILLISECONDS is the time of a round trip. A new connection costs one more, as TCP's handshake does.
"""

import asyncio
import contextlib
import sys
import time

PORT, TARGET, ROUND_TRIP = int(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3]) / 1000
CHUNK = 1 << 20


async def forward(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    line: asyncio.Queue[tuple[float, bytes]] = asyncio.Queue()

    async def deliver() -> None:
        while True:
            due, chunk = await line.get()
            await asyncio.sleep(due - time.monotonic())
            if not chunk or writer.is_closing():
                return writer.close()
            writer.write(chunk)

    delivery = asyncio.create_task(deliver())
    with contextlib.suppress(ConnectionError):
        while chunk := await reader.read(CHUNK):
            line.put_nowait((time.monotonic() + ROUND_TRIP / 2, chunk))
    line.put_nowait((0, b""))
    await delivery


async def serve(from_client: asyncio.StreamReader, to_client: asyncio.StreamWriter) -> None:
    await asyncio.sleep(ROUND_TRIP)
    from_server, to_server = await asyncio.open_connection("127.0.0.1", TARGET, limit=CHUNK)
    await asyncio.gather(forward(from_client, to_server), forward(from_server, to_client))


async def main() -> None:
    server = await asyncio.start_server(serve, "127.0.0.1", PORT, limit=CHUNK)
    await server.serve_forever()


asyncio.run(main())
