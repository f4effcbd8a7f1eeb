"""A SOCKS5 and HTTP proxy on loopback. Whatever is asked for, it connects to one local port."""

import base64
import select
import socket
import socketserver
import threading
from urllib.parse import urlsplit


class Proxy(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, port):
        super().__init__(("127.0.0.1", 0), _Tunnel)
        self.target = ("127.0.0.1", port)
        self.address = f"127.0.0.1:{self.server_address[1]}"
        self.seen = set()  # the protocol and the login of each connection
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def handle_error(self, *_):
        """A client went away."""


class _Tunnel(socketserver.StreamRequestHandler):
    rbufsize = 0

    def handle(self):
        first = self.rfile.read(1)
        head = self._socks() if first == b"\5" else self._http(first)
        with socket.create_connection(self.server.target) as target:
            target.sendall(head)
            other = {target: self.request, self.request: target}
            while data := (ready := select.select(other, [], [])[0][0]).recv(65536):
                other[ready].sendall(data)

    def _counted(self):
        return self.rfile.read(self.rfile.read(1)[0])

    def _socks(self):
        login = b""
        if 2 in self._counted():
            self.wfile.write(b"\5\2")
            self.rfile.read(1)
            login = self._counted() + b":" + self._counted()
            self.wfile.write(b"\1\0")
        else:
            self.wfile.write(b"\5\0")
        self.request.recv(512)  # where to connect
        self.wfile.write(b"\5\0\0\1" + bytes(6))
        self.server.seen.add(("socks", login.decode()))
        return b""

    def _http(self, first):
        method, url, version = (first + self.rfile.readline()).split()
        headers = list(iter(self.rfile.readline, b"\r\n"))
        logins = [row.split()[-1] for row in headers if row.lower().startswith(b"proxy-auth")]
        self.server.seen.add((method.decode(), base64.b64decode(b"".join(logins)).decode()))
        if method == b"CONNECT":
            self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
            return b""
        return b"%s %s %s\r\n%s\r\n" % (method, urlsplit(url).path, version, b"".join(headers))
