"""The HTTP server from which guests download programs and images."""

import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from tests.guest.debian_image import CACHE, compute_digest

from .downloads import write_downloads
from .image import build_rootfs
from .network import GATEWAY
from .registry import MANIFEST_TYPE, write_images

PORT = 8080
MIRROR_URL = f"http://{GATEWAY}:{PORT}"


class _MirrorHandler(SimpleHTTPRequestHandler):
    def guess_type(self, path):
        return MANIFEST_TYPE if "/manifests/" in path else "application/octet-stream"

    def log_message(self, *_):
        """Suppress the line that each request would print."""


def build_mirror():
    """Return the directory to serve."""
    sources = [Path(__file__).with_name(name) for name in ("downloads.py", "registry.py", "crictl.sh")]
    rootfs = build_rootfs()
    directory = CACHE / f"mirror-{compute_digest(rootfs.name + ''.join(path.read_text() for path in sources))}"
    if not directory.exists():
        partial_directory = directory.with_suffix(".partial")
        shutil.rmtree(partial_directory, ignore_errors=True)
        partial_directory.mkdir()
        write_downloads(rootfs, partial_directory)
        write_images(rootfs, partial_directory)
        partial_directory.rename(directory)
    return directory


def start_mirror():
    server = ThreadingHTTPServer((GATEWAY, PORT), partial(_MirrorHandler, directory=build_mirror()))
    threading.Thread(target=server.serve_forever, daemon=True).start()
