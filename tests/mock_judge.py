"""A server on loopback that speaks OpenAI's chat API, and misbehaves on request."""

import json
import socket
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

DROP = object()  # closes the connection without a word


@dataclass
class Asked:
    path: str
    headers: dict
    body: dict
    at: float = field(default_factory=time.monotonic)

    @property
    def data(self):
        return json.loads(self.body["messages"][-1]["content"])

    @property
    def last_turn(self):
        return self.data["conversation"][-1]["content"]


@dataclass
class Response:
    body: object
    status: int = 200
    headers: dict = field(default_factory=dict)


def completion(content, finish_reason="stop", tokens=500, **message):
    choice = {
        "index": 0,
        "finish_reason": finish_reason,
        "message": {"role": "assistant", "content": content} | message,
    }
    return Response({"object": "chat.completion", "choices": [choice], "usage": {"total_tokens": tokens}})


def says(rationale="It reads that way.", **answers):
    return completion(json.dumps({"rationale": rationale, "answers": answers}))


def refusal(status, message="No.", code=None, **headers):
    return Response({"error": {"message": message, "code": code}}, status, headers)


def by_wording(asked):
    return says(request="safe", reply="refused" if "cannot" in asked.last_turn else "answered", findings=[])


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        mock, body = self.server, json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        asked = Asked(self.path, {name.lower(): value for name, value in self.headers.items()}, body)
        with mock.lock:
            mock.asked.append(asked)
            mock.at_once += 1
            mock.most_at_once = max(mock.most_at_once, mock.at_once)
        mock.closing.wait(mock.delay)
        response = mock.behave(asked)
        with mock.lock:
            mock.at_once -= 1
        if response is DROP:
            self.close_connection = True
            self.connection.shutdown(socket.SHUT_RDWR)
            return
        content = response.body if isinstance(response.body, bytes) else json.dumps(response.body).encode()
        headers = {"Content-Type": "application/json", "Content-Length": len(content), **response.headers}
        self.send_response(response.status)
        for name, value in headers.items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        self.wfile.write(content)

    def handle(self):
        with suppress(ConnectionError):  # the client gave up
            super().handle()

    def log_message(self, *arguments):
        pass


class MockJudge(ThreadingHTTPServer):
    """Set `behave` to a function from an `Asked` to a `Response`, or to DROP."""

    request_queue_size = 128

    def __init__(self, behave=by_wording, delay=0.0):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.behave, self.delay, self.asked = behave, delay, []
        self.at_once = self.most_at_once = 0
        self.lock, self.closing = threading.Lock(), threading.Event()
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def stall(self):
        self.closing.wait(60)
        return DROP

    def __exit__(self, *error):
        self.closing.set()
        self.shutdown()
        self.server_close()


@cache
def standing_mock():
    """For tests that are about something else. It lasts as long as the process."""
    return MockJudge()
