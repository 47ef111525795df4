"""A web site on loopback that serves files, or fails as told."""

import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace


@contextmanager
def serve(pages):
    """`pages` maps a path to its bytes or to an HTTP status, and may be changed while the site is up."""
    site = SimpleNamespace(requests=[], missing_bytes=0)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            path = self.path.partition("?")[0]
            site.requests.append(SimpleNamespace(path=path, headers=self.headers, time=time.monotonic()))
            page = pages.get(path, 404)
            if isinstance(page, int):
                self.send_error(page)
                return
            self.send_response(200)
            self.send_header("Content-Type", "text/html" if path.endswith(".html") else "video/mp4")
            self.send_header("Content-Length", str(len(page) + site.missing_bytes))
            self.end_headers()
            self.wfile.write(page)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.handle_error = lambda *_: None  # clients hang up once they have seen a file's start
        site.host = f"127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield site
        finally:
            server.shutdown()
