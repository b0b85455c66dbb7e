"""Prefect's server on an inherited socket. It ends when its input closes, as that does even after SIGKILL."""

import gc
import os
import socket
import sys
import threading
import time

# For the last records. After that it ends whatever it is doing, starting included.
_GRACE_SECONDS = 10


def main(descriptor: int) -> None:
    gc.set_threshold(100_000)  # Collecting what Prefect loads would slow the start.
    server = None

    def end_with_input() -> None:
        sys.stdin.read()
        if server:
            server.should_exit = True
        time.sleep(_GRACE_SECONDS)
        os._exit(1)

    threading.Thread(target=end_with_input, daemon=True).start()
    import uvicorn
    from prefect.server.api.server import create_app

    server = uvicorn.Server(
        uvicorn.Config(create_app(ephemeral=True, final=True), log_level="error", lifespan="on")
    )
    server.run([socket.socket(fileno=descriptor)])
    os._exit(0)  # Its database is closed by now, and unloading Prefect takes a while.


if __name__ == "__main__":
    main(int(sys.argv[1]))
