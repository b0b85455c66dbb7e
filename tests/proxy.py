"""A proxy on loopback that stands between a test and its own S3 server, and spoils what it is told to."""

import threading
from contextlib import contextmanager, suppress
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def relay(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        fault = self.server.take_fault(f"{self.command} {self.path}")
        status, headers, content = 500, [("Content-Length", "0")], b""
        if fault == "ignore conditions" and ("If-Match" in self.headers or "If-None-Match" in self.headers):
            status = 200
        elif fault not in ("500", "down"):
            upstream = HTTPConnection(self.server.upstream)
            upstream.request(
                self.command, self.path, body, {k: v for k, v in self.headers.items() if k != "Expect"}
            )
            reply = upstream.getresponse()
            status, content = reply.status, reply.read()
            headers = [(k, v) for k, v in reply.getheaders() if k != "Transfer-Encoding"]
            headers += [] if reply.getheader("Content-Length") else [("Content-Length", str(len(content)))]
            upstream.close()
        self.close_connection = fault in ("lose reply", "cut body", "down")
        if fault not in ("lose reply", "down"):
            self.send_response_only(status)
            for header in headers:
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(content[: len(content) // 2] if fault == "cut body" else content)

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = relay

    def log_message(self, *_):
        pass


class Proxy(ThreadingHTTPServer):
    def __init__(self, url):
        super().__init__(("127.0.0.1", 0), Handler)
        self.upstream, self.url = urlsplit(url).netloc, f"http://127.0.0.1:{self.server_port}"
        self.requests, self.faults = [], []

    def spoil(self, fault, *words, times=1):
        """The next requests whose method and path hold all these words."""
        self.faults += [(fault, words)] * times

    def take_fault(self, request):
        self.requests.append(request)
        for entry in list(self.faults):
            if all(word in request for word in entry[1]):
                with suppress(ValueError):
                    self.faults.remove(entry)
                    return entry[0]
        return None


@contextmanager
def s3_proxy(url):
    with Proxy(url) as proxy:
        threading.Thread(target=proxy.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield proxy
        finally:
            proxy.shutdown()
