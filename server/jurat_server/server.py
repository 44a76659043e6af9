"""Starts and stops the whole server."""

from collections.abc import AsyncIterator, Iterator
from contextlib import AsyncExitStack, ExitStack, asynccontextmanager, contextmanager

from jurat_server.app import create_app
from jurat_server.data_directory import DataDirectory
from jurat_server.listener import Listener, address_of, bind
from jurat_server.service import Service
from jurat_server.settings import Places, Serving

_GRPC_GRACE_SECONDS = 5


@contextmanager
def running(places: Places, serving: Serving, *, announce: bool = True) -> Iterator[str]:
    """Yields the server's URL. Only a server that announces itself is used by other commands."""
    directory = DataDirectory(places.data)
    directory.acquire()
    with ExitStack() as stack:
        stack.callback(directory.release)
        bound = stack.enter_context(bind(serving.host, serving.port, "--port"))
        grpc_address = ""
        if serving.grpc_port:
            # gRPC binds for itself, but says nothing useful when it cannot.
            with bind(serving.host, serving.grpc_port, "--grpc-port (0 turns gRPC off)") as probe:
                grpc_address = address_of(probe)
        service = Service(places, serving, directory)
        stack.callback(service.close)

        @asynccontextmanager
        async def beside_http() -> AsyncIterator[None]:
            async with AsyncExitStack() as tasks:
                if grpc_address:
                    from jurat_collector.otlp import grpc_receiver

                    grpc_server = await grpc_receiver.start(service.collector.intake, grpc_address)
                    tasks.push_async_callback(grpc_server.stop, _GRPC_GRACE_SECONDS)
                await tasks.enter_async_context(service.emptying_outbox())
                yield

        url = f"http://{address_of(bound)}"
        stack.enter_context(Listener(create_app(service, serving, url), bound, beside_http))
        # Before the listener closes, as they report to it.
        stack.callback(service.launcher.close)
        if announce:
            directory.announce(url)
        yield url
