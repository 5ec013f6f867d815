"""Port selection and HTTP probes on the loopback interface."""

import random
import socket
from http.client import HTTPConnection, HTTPException

from pressgauge.errors import ServerError, UserError

LOOPBACK_HOST = "127.0.0.1"

# Below the ephemeral range, from which any outgoing connection might take a stopped server's port.
_CANDIDATE_PORTS = range(20_000, 32_000)


def build_local_url(port: int) -> str:
    """Return the HTTP URL of `port` on loopback."""
    return f"http://{LOOPBACK_HOST}:{port}"


def is_port_free(first_port: int, port_count: int = 1) -> bool:
    """Return whether all `port_count` consecutive ports from `first_port` can be bound."""
    try:
        for port in range(first_port, first_port + port_count):
            socket.create_server((LOOPBACK_HOST, port)).close()
    except OSError, OverflowError:
        return False
    return True


def find_free_port(port_count: int = 1) -> int:
    """Return the first of `port_count` consecutive free ports, chosen at random. Raise ServerError if none is found."""
    # With the global generator, two processes that set the same seed would choose the same port.
    for first_port in random.SystemRandom().sample(_CANDIDATE_PORTS, 200):
        if is_port_free(first_port, port_count):
            return first_port
    raise ServerError("No free port was found on this machine; stop some servers and try again.")


def choose_port(
    setting_name: str, fixed_port: int | None, previous_port: int | None, port_count: int = 1
) -> int:
    """Return the first of `port_count` free ports: `fixed_port` if set, else `previous_port` if free, else any.

    Raise UserError, naming `setting_name`, if a fixed port is in use.
    """
    if fixed_port is None:
        if previous_port and is_port_free(previous_port, port_count):
            return previous_port
        return find_free_port(port_count)
    if not is_port_free(fixed_port, port_count):
        last_port = fixed_port + port_count - 1
        subject = f"Port {fixed_port}" if port_count == 1 else f"One of the ports {fixed_port} to {last_port}"
        raise UserError(
            f"{subject} is in use; stop the program that holds it, "
            f"or change {setting_name} under [servers] in pressgauge.toml."
        )
    return fixed_port


def fetch_local_body(port: int, path: str) -> bytes | None:
    """GET `path` from `port` on loopback, never through a proxy. Return the body of a 200 response, else None."""
    connection = HTTPConnection(LOOPBACK_HOST, port, timeout=5)
    try:
        connection.request("GET", path)
        response = connection.getresponse()
        return response.read() if response.status == 200 else None
    except OSError, HTTPException:
        return None
    finally:
        connection.close()
