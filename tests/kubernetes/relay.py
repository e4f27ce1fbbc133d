"""A TCP proxy that gives the API server a stable etcd address while members are added and removed."""

import select
import socket
import socketserver
import threading
from contextlib import suppress

from .programs import LOOPBACK


class Relay(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 256  # the API server opens a connection for each kind of resource

    def __init__(self, list_running_ports):
        super().__init__((LOOPBACK, 0), _RelayHandler)
        self.list_running_ports = list_running_ports
        self.url = f"http://{LOOPBACK}:{self.server_address[1]}"
        threading.Thread(target=self.serve_forever, daemon=True).start()


class _RelayHandler(socketserver.BaseRequestHandler):
    def handle(self):
        # The newest member is the last that a roll removes.
        for port in self.server.list_running_ports()[-1:]:
            with suppress(OSError), socket.create_connection((LOOPBACK, port)) as upstream:
                _copy_until_closed({self.request: upstream, upstream: self.request})


def _copy_until_closed(peer_by_socket):
    poller = select.poll()
    socket_by_fd = {connection.fileno(): connection for connection in peer_by_socket}
    for connection in peer_by_socket:
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        poller.register(connection, select.POLLIN)
    while True:
        for fd, _ in poller.poll():
            if not (data := socket_by_fd[fd].recv(65536)):
                return
            peer_by_socket[socket_by_fd[fd]].sendall(data)
