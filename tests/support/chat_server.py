"""A chat-completions service on loopback that replies as a test tells it to."""

import hashlib
import json
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

GOOD = {
    "scene": "Fields lie around a lake.",
    "light": "The light is bright.",
    "motion": "The camera glides ahead.",
    "environment": "farmland",
    "weather": "sunny",
    "valid": True,
}


@dataclass
class Reply:
    status: int  # 0 drops the connection
    body: object
    headers: dict = field(default_factory=dict)


def answer(content=None, finish_reason="stop", refusal=None, **fields):
    message = {"role": "assistant", "content": json.dumps(GOOD | fields) if content is None else content}
    choice = {"index": 0, "finish_reason": finish_reason, "message": message | {"refusal": refusal}}
    return Reply(
        200, {"model": "seer-1", "choices": [choice], "usage": {"prompt_tokens": 700, "completion_tokens": 60}}
    )


def error(status, code=None, message="No.", kind="error", **headers):
    return Reply(status, {"error": {"message": message, "type": kind, "code": code}}, headers)


class ChatServer(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.script = lambda number: answer()  # called with each request's number, from 0
        self.requests, self.keys, self.headers = [], [], []
        self.in_flight = self.most_in_flight = 0
        self.lock = threading.Lock()

    def play(self, *replies):
        """These replies next, and good answers after them."""
        first = len(self.requests)
        self.script = lambda number: replies[number - first] if number - first < len(replies) else answer()

    @property
    def questions(self):
        """What each request was about."""
        return [hashlib.sha256(json.dumps(request["messages"]).encode()).hexdigest() for request in self.requests]

    def handle_error(self, request, client_address):
        """Some tests kill the client."""


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server, request = self.server, json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with server.lock:
            number = len(server.requests)
            server.requests.append(request)
            server.keys.append(self.headers["Authorization"])
            server.headers.append(self.headers.items())
            server.in_flight += 1
            server.most_in_flight = max(server.most_in_flight, server.in_flight)
        reply = server.script(number)
        with server.lock:
            server.in_flight -= 1
        if reply.status:
            self.send_response(reply.status)
            is_page = isinstance(reply.body, str)
            for name, value in {
                "Content-Type": "text/html" if is_page else "application/json",
                **reply.headers,
            }.items():
                self.send_header(name.replace("_", "-"), value)
            self.end_headers()
            self.wfile.write((reply.body if is_page else json.dumps(reply.body)).encode())

    def log_message(self, *_):
        pass


@contextmanager
def chat_server():
    with ChatServer() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
