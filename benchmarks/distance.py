"""A relay on loopback that makes a server seem far away."""
import asyncio
import threading


async def pass_on(reader: asyncio.StreamReader, writer: asyncio.StreamWriter, delay: float) -> None:
    later = asyncio.get_running_loop().call_later
    try:
        while block := await reader.read(1 << 20):
            later(delay, writer.write, block)
    except ConnectionError:
        pass
    later(delay, writer.close)


def relay(server_port: int, round_trip: float) -> int:
    """Returns its port. A new connection costs a round trip too, as TCP's handshake does."""
    async def serve(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        await asyncio.sleep(round_trip)
        from_server, to_server = await asyncio.open_connection("127.0.0.1", server_port)
        await asyncio.gather(pass_on(reader, to_server, round_trip / 2), pass_on(from_server, writer, round_trip / 2))

    loop = asyncio.new_event_loop()
    server = loop.run_until_complete(asyncio.start_server(serve, "127.0.0.1", 0))
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return int(server.sockets[0].getsockname()[1])
