#!/usr/bin/env python3
"""The parts of GitHub's and GitLab's REST APIs that comments need, on a port of loopback.

Usage: forge_server.py FOLDER. It writes its port to FOLDER/port. It keeps the comments of request 7
of the project lab/kernels (number 42 on GitLab) in FOLDER/comments.json. Each line of FOLDER/faults
is "METHOD STATUS", with "late" after it if the work is done anyway, and spoils one such call.

"token-write" comments as a bot, "token-person" as a person, and "token-read" can only read.
"""

import json
import re
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

FOLDER = Path(sys.argv[1])
USERS = {"token-write": {"id": 1, "type": "Bot"}, "token-read": {"id": 1, "type": "Bot"},
         "token-person": {"id": 2, "type": "User"}}
GITHUB_LIST = r"/(repos/lab/kernels|repositories/42)/issues/7/comments"
GITHUB_ONE = r"/repos/lab/kernels/issues/comments/(\d+)"
GITLAB_LIST = r"/api/v4/projects/42/merge_requests/7/notes"


def take_fault(method):
    file = FOLDER / "faults"
    lines = file.read_text().splitlines() if file.exists() else []
    if not lines or not lines[0].startswith(method):
        return []
    file.write_text("\n".join(lines[1:]))
    return lines[0].split()[1:]


class Forge(BaseHTTPRequestHandler):
    def answer(self):
        url = urlsplit(self.path)
        self.gitlab = url.path.startswith("/api/v4/")
        self.token = (self.headers.get("PRIVATE-TOKEN", "") if self.gitlab else
                      self.headers.get("Authorization", "").removeprefix("Bearer "))
        self.sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.extra = {}
        fault = take_fault(self.command)
        if not fault or "late" in fault:
            status, reply = self.route(url.path, parse_qs(url.query))
        if fault:
            status, reply = int(fault[0]), {"message": f"no luck for {self.token}"}
            self.extra = {"Retry-After": "0"}
            if status == 307:
                self.extra = {"Location": f"http://localhost:{self.server.server_port}{self.path}"}
        body = json.dumps(reply).encode()
        self.send_response(status)
        for name, value in {**self.extra, "Content-Length": len(body)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST = do_PATCH = do_PUT = answer

    def route(self, path, query):
        user = USERS.get(self.token)
        if not user or not (self.gitlab or self.headers.get("User-Agent")):
            return 401, {"message": f"Bad credentials: {self.token}"}
        if path in ("/user", "/api/v4/user"):
            return (200, user) if self.gitlab or user["type"] == "User" else self.forbidden()
        file = FOLDER / "comments.json"
        comments = json.loads(file.read_text()) if file.exists() else []
        is_list = re.fullmatch(GITLAB_LIST if self.gitlab else GITHUB_LIST, path)
        one = re.fullmatch(GITLAB_LIST + r"/(\d+)" if self.gitlab else GITHUB_ONE, path)
        if is_list and self.command == "GET":
            return 200, self.page(comments[::-1] if self.gitlab else comments, query)
        if is_list and self.command == "POST":
            comment = {"id": 3_000_000_000 + len(comments), "user": user, "author": user}
            comments.append(comment)
        elif one and self.command == ("PUT" if self.gitlab else "PATCH"):
            comment = next((each for each in comments if each["id"] == int(one[1])), None)
        else:
            comment = None
        if not comment:
            return 404, {"message": "Not Found"}
        if self.token == "token-read":
            return self.forbidden()
        comment["body"] = json.loads(self.sent)["body"]
        if len(comment["body"]) > (1_000_000 if self.gitlab else 65_536):
            return 422, {"message": "Validation Failed"}
        file.write_text(json.dumps(comments))
        return (201 if is_list else 200), comment

    def forbidden(self):
        return 403, ({"error": "insufficient_scope"} if self.gitlab else
                     {"message": "Resource not accessible by integration"})

    def page(self, comments, query):
        size = min(100, int(query.get("per_page", [20 if self.gitlab else 30])[0]))
        number = int(query.get("page", [1])[0])
        has_more = number * size < len(comments)
        if self.gitlab:
            self.extra["X-Next-Page"] = number + 1 if has_more else ""
        elif has_more:
            url = f"http://{self.headers['Host']}/repositories/42/issues/7/comments?per_page={size}"
            self.extra["Link"] = (f'<{url}&page=1>; rel="first", '
                                  f'<{url}&page={number + 1}>; rel="next"')
        return comments[(number - 1) * size:number * size]


server = HTTPServer(("127.0.0.1", 0), Forge)
(FOLDER / "port.new").write_text(str(server.server_port))
(FOLDER / "port.new").rename(FOLDER / "port")
server.serve_forever()
