"""As much of the server's side of RFC 6455 as unfragmented messages need."""

import base64
import hashlib
from collections.abc import Iterator

from .site import Request

TEXT_FRAME = 0x81
CLOSE_OPCODE = 8
TWO_BYTE_LENGTH = 126
SIZES_OF_LONG_LENGTHS = {TWO_BYTE_LENGTH: 2, 127: 8}


def accept(request: Request) -> Iterator[str]:
    """Answers the handshake, and yields each text or binary message until the browser closes the socket."""
    key = f"{request.headers['Sec-WebSocket-Key']}258EAFA5-E914-47DA-95CA-C5AB0DC85B11"
    proof = base64.b64encode(hashlib.sha1(key.encode()).digest()).decode()
    headers = f"Upgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Accept: {proof}"
    request.wfile.write(f"HTTP/1.1 101 Switching Protocols\r\n{headers}\r\n\r\n".encode())
    stream = request.rfile
    while len(head := stream.read(2)) == 2 and head[0] & 0x0F != CLOSE_OPCODE:
        length = head[1] & 0x7F
        if length in SIZES_OF_LONG_LENGTHS:
            length = int.from_bytes(stream.read(SIZES_OF_LONG_LENGTHS[length]))
        mask = stream.read(4)
        yield bytes(byte ^ mask[index % 4] for index, byte in enumerate(stream.read(length))).decode(errors="replace")


def frame(message: str) -> bytes:
    payload = message.encode()
    if len(payload) < TWO_BYTE_LENGTH:
        return bytes([TEXT_FRAME, len(payload)]) + payload
    return bytes([TEXT_FRAME, TWO_BYTE_LENGTH]) + len(payload).to_bytes(2) + payload
