"""A real SMTP server on loopback that demands TLS and a login.

Usage: mail_server.py FOLDER starttls|implicit

It takes server.pem and server.key from FOLDER, and writes its port to FOLDER/port. Each message
becomes a line of FOLDER/mails: a JSON object of what Python's mail parser makes of it.
"""

import asyncio
import email
import email.policy
import json
import os
import ssl
import sys

from aiosmtpd.smtp import SMTP, AuthResult

folder, mode = sys.argv[1:]
os.chdir(folder)
context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
context.load_cert_chain("server.pem", "server.key")


class Handler:
    async def handle_DATA(self, server, session, envelope):
        message = email.message_from_bytes(envelope.content, policy=email.policy.strict)
        record = {
            "to": envelope.rcpt_tos,
            "headers": {name: str(value) for name, value in message.items()},
            "text": message.get_body(["plain"]).get_content(),
            "html": message.get_body(["html"]).get_content(),
            "longest_line": max(map(len, envelope.content.split(b"\r\n"))),
        }
        with open("mails", "a") as file:
            print(json.dumps(record), file=file)
        return "250 OK"


def check_login(server, session, envelope, mechanism, data):
    return AuthResult(success=(data.login, data.password) == (b"lab", b"hunter2"), handled=False)


def session():
    starttls = mode == "starttls"
    return SMTP(Handler(), hostname="localhost", tls_context=context if starttls else None,
                require_starttls=starttls, auth_require_tls=starttls, auth_required=True,
                authenticator=check_login)


async def serve():
    server = await asyncio.get_running_loop().create_server(
        session, "127.0.0.1", 0, ssl=None if mode == "starttls" else context)
    with open("port", "w") as file:
        print(server.sockets[0].getsockname()[1], file=file)
    await server.serve_forever()


asyncio.run(serve())
