"""The cloud's public address: a reverse proxy that logs, delays and fails each project's requests.

/PROJECT_ID/SERVICE/URI goes to that service as /URI. /PROJECT_ID/control/COMMAND is for the tests.
"""

import contextlib
import http.client
import json
import re
import select
import ssl
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from ..layout import APIS, GATEWAY_PEM, GATEWAY_PORT, GATEWAY_URL, TLS_PORT, TLS_URL
from . import discovery
from .traffic import Traffic, track_request

ROUTE = re.compile(rf"/(\w+)/(control|{'|'.join(APIS)})(?=[/?]|$)/?(.*)")
# The services build their links from the Host header. This one is easy to find and replace in a reply.
LINK_HOST = "gateway.invalid"
HOP_HEADERS = {"connection", "content-length", "expect", "host", "keep-alive", "transfer-encoding"}
PLAIN_TEXT = ("Content-Type", "text/plain")

traffic_by_project = {}


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with contextlib.suppress(ConnectionError, ssl.SSLError):  # Tests kill their clients.
            super().handle()

    def route_request(self):
        self.body = self.read_body()
        match = ROUTE.match(self.path)
        if not match:
            self.send_reply(404, [PLAIN_TEXT], b"Expected /PROJECT_ID/SERVICE/...")
            return
        project_id, self.service, subpath = match.groups()
        self.traffic = traffic_by_project.get(project_id) or traffic_by_project.setdefault(
            project_id, Traffic(project_id)
        )
        if self.service == "control":
            self.handle_control_command(subpath)
            return
        self.uri = f"/{subpath}"
        self.request_line = f"{self.command} {self.service} {self.uri}"
        with track_request(self.traffic.in_flight, self.request_line):
            self.proxy_request()

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = route_request

    def handle_control_command(self, command):
        try:
            result = self.traffic.run_control_command(command, json.loads(self.body or "null"))
        except (TypeError, ValueError, re.error) as error:
            self.send_reply(400, [PLAIN_TEXT], str(error).encode())
        else:
            self.send_reply(200, [], json.dumps(result).encode())

    def proxy_request(self):
        faults = self.traffic.faults
        fault = self.traffic.record_request(self.request_line)
        print(self.traffic.project_id, self.request_line, f"[{fault.status}]" if fault else "")
        time.sleep(self.traffic.knobs["latency_s"])
        if fault is None:
            self.send_reply(*self.forward_request())
            return
        upstream_reply = self.forward_request() if fault.after else None
        if fault.status == "hang" and self.is_client_connected_after(fault.seconds, faults):
            self.send_reply(*(upstream_reply or self.forward_request()))
        elif fault.status in ("hang", "drop"):
            self.close_connection = True
        else:
            retry_after = [] if fault.retry_after is None else [("Retry-After", str(fault.retry_after))]
            self.send_reply(fault.status, [PLAIN_TEXT, *retry_after], b"injected fault")

    def is_client_connected_after(self, seconds, faults):
        """Wait for `seconds`, or until `faults` is replaced. Return False if the client disconnects first."""
        deadline = time.monotonic() + seconds
        poller = select.poll()
        poller.register(self.connection, select.POLLIN)  # A waiting client is readable only at EOF.
        with track_request(self.traffic.held, self.request_line):
            while time.monotonic() < deadline and self.traffic.faults is faults:
                if poller.poll(50):
                    return False
        return True

    def forward_request(self):
        knobs = self.traffic.knobs
        uri = discovery.adjust_uri(self.service, self.uri, knobs)
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", APIS[self.service].port)) as upstream:
            try:
                upstream.request(self.command, uri, self.body or None, self.build_upstream_headers())
                response = upstream.getresponse()
                body = response.read()
            except (OSError, http.client.HTTPException) as error:
                return 502, [PLAIN_TEXT], f"{self.service}: {error}".encode()
        if token := response.getheader("X-Subject-Token"):
            self.traffic.tokens.add(token)
        is_tls = isinstance(self.connection, ssl.SSLSocket)
        if response.status < 400:
            body = discovery.adjust_reply(self.service, uri, body, knobs, is_tls)
        link_url = f"http://{LINK_HOST}"
        public_url = f"{TLS_URL if is_tls else GATEWAY_URL}/{self.traffic.project_id}/{self.service}"
        headers = [
            (key, value.replace(link_url, public_url))
            for key, value in response.getheaders()
            if key.lower() not in HOP_HEADERS
        ]
        return response.status, headers, body.replace(link_url.encode(), public_url.encode())

    def build_upstream_headers(self):
        headers = {key.lower(): value for key, value in self.headers.items() if key.lower() not in HOP_HEADERS}
        if headers.get("x-auth-token") in self.traffic.expired_tokens:
            headers["x-auth-token"] = "expired"  # The service then returns its own 401.
        return headers | {"host": LINK_HOST, "connection": "close", "x-sandbox-project": self.traffic.project_id}

    def read_body(self):
        if self.headers.get("Transfer-Encoding") != "chunked":
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        chunks = []
        while size := int(self.rfile.readline(), 16):
            chunks.append(self.rfile.read(size))
            self.rfile.readline()
        self.rfile.readline()
        return b"".join(chunks)

    def send_reply(self, status, headers, body):
        self.send_response_only(status)
        for key, value in [*headers, ("Content-Length", len(body))]:
            self.send_header(key, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)


class Server(ThreadingHTTPServer):
    request_queue_size = 1024


def main():
    tls_context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls_context.load_cert_chain(GATEWAY_PEM)
    tls_server = Server(("127.0.0.1", TLS_PORT), Handler)
    tls_server.socket = tls_context.wrap_socket(tls_server.socket, server_side=True, do_handshake_on_connect=False)
    threading.Thread(target=tls_server.serve_forever, args=[60], daemon=True).start()
    Server(("127.0.0.1", GATEWAY_PORT), Handler).serve_forever(60)


if __name__ == "__main__":
    main()
