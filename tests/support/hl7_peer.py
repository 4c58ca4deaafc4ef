"""The other end of an HL7 interface. python-hl7 sends and receives, and hl7apy judges what Interval wrote.

`send PORT FILE...` sends each file as one message over one connection, and prints each answer as a line of JSON.
`receive PORT FOLDER` keeps each message as FOLDER/NUMBER.json, prints the number, and answers as FOLDER/answer says.
Either speaks TLS if it is given a certificate to `--trust` or to `--show`.
"""

import argparse
import asyncio
import json
import ssl
from pathlib import Path

import hl7
from hl7.client import MLLPClient
from hl7.mllp import start_hl7_server
from hl7apy.consts import VALIDATION_LEVEL
from hl7apy.core import Message
from hl7apy.exceptions import HL7apyException
from hl7apy.parser import parse_message, parse_segments

HOST = "127.0.0.1"


def fault(message):
    """What hl7apy's strict validation has against a message, if anything."""
    text, version, strict = str(message), str(message[0][12]), VALIDATION_LEVEL.STRICT
    try:
        # Until version 2.3.1 a header has no place for the structure's name, and hl7apy cannot work out an ACK's.
        if version < "2.3.1" and str(message[0][9]).startswith("ACK"):
            parsed = Message("ACK", version=version, validation_level=strict)
            parsed.children = parse_segments(text, version, validation_level=strict)
        else:
            parsed = parse_message(text, validation_level=strict)
        parsed.validate()
    except (HL7apyException, ValueError) as error:
        return f"{type(error).__name__}: {error}"


def described(message):
    """Each field by its name, such as `OBR-25`, as it was written in the first such segment, and the report's lines."""
    fields = {}
    for segment in reversed(message):
        fields.update({f"{segment[0]}-{number}": str(field) for number, field in enumerate(segment) if number})
    observations = [segment for segment in message if str(segment[0]) == "OBX"]
    return {
        **fields,
        "lines": [message.unescape(str(segment[5])) for segment in observations],
        "statuses": sorted({str(segment[11]) for segment in observations}),
        "raw": str(message),
        "fault": fault(message),
    }


def encryption(arguments, side):
    context = ssl.SSLContext(side)
    context.check_hostname = False
    if arguments.trust:
        context.load_verify_locations(arguments.trust)
        context.verify_mode = ssl.CERT_REQUIRED
    if arguments.show:
        context.load_cert_chain(arguments.show, arguments.show.with_suffix(".key"))
    return context if arguments.trust or arguments.show else None


def send(arguments):
    with MLLPClient(HOST, arguments.port) as client:
        if context := encryption(arguments, ssl.PROTOCOL_TLS_CLIENT):
            client.socket = context.wrap_socket(client.socket)
        for file in arguments.files:
            answer = client.send_message(file.read_bytes()).strip(b"\x0b\x1c\r").decode()
            print(json.dumps(described(hl7.parse(answer))))


async def receive(arguments):
    async def converse(reader, writer):
        try:
            while True:
                message = await reader.readmessage()
                answer = (arguments.folder / "answer").read_text()
                number = len(list(arguments.folder.glob("*.json")))
                partial = arguments.folder / "partial"
                partial.write_text(json.dumps({**described(message), "answer": answer}))
                partial.rename(arguments.folder / f"{number}.json")
                print(number, flush=True)
                if answer == "hang up":
                    return
                if answer != "nothing":
                    acknowledgement = message.create_ack("AA" if answer == "another" else answer)
                    if answer == "another":
                        acknowledgement["MSA.F2"] = "ANOTHER"
                    if answer in ("AE", "AR"):
                        acknowledgement["MSA.F3"] = "Unknown patient"
                    writer.writemessage(acknowledgement)
                    await writer.drain()
        except (asyncio.IncompleteReadError, OSError):
            pass
        finally:
            writer.close()

    options = {"limit": 1 << 22, "encoding": "utf-8", "ssl": encryption(arguments, ssl.PROTOCOL_TLS_SERVER)}
    async with await start_hl7_server(converse, HOST, arguments.port, **options) as server:
        print("listening", flush=True)
        await server.serve_forever()


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    commands = parser.add_subparsers(dest="command", required=True)
    sending, receiving = commands.add_parser("send"), commands.add_parser("receive")
    for command in (sending, receiving):
        command.add_argument("port", type=int)
        command.add_argument("--trust", type=Path)
        command.add_argument("--show", type=Path)
    sending.add_argument("files", type=Path, nargs="+")
    receiving.add_argument("folder", type=Path)
    arguments = parser.parse_args()
    send(arguments) if arguments.command == "send" else asyncio.run(receive(arguments))
