"""A large link on a machine with an empty cache, whose parts are all in a distant team cache."""

import json
import os
import socket
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from statistics import median

from commonlib import toolchain
from commonlib.commands import progress, run
from commonlib.files import write_if_changed
from commonlib.launches import launch_declarations

from . import timing
from .building import compile_stale, rdc_lines

NAME = "team-cache"
FILES = 40
KERNELS_PER_FILE = 50
DELAY_SECONDS = 0.04
RUNS = 3
COMPILE, LINK = rdc_lines("gfx90a")


@dataclass(frozen=True)
class Fetch:
    seconds: float
    hits: int
    misses: int


@dataclass(frozen=True)
class TeamCache:
    same_objects: Fetch
    other_objects: Fetch
    """The server has no shortcuts, as for objects that were compiled in another folder."""
    dead_server_seconds: float
    """What a server that never answers adds to a link."""


class Server(ThreadingHTTPServer):
    request_queue_size = 256
    entries: dict[str, bytes]
    delay = 0.0


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Server

    def answer(self, status: int, body: bytes) -> None:
        time.sleep(self.server.delay)
        self.wfile.write(f"HTTP/1.1 {status} -\r\ncontent-length: {len(body)}\r\n\r\n".encode() + body)

    def do_GET(self) -> None:
        body = self.server.entries.get(self.path)
        self.answer(200 if body else 404, body or b"")

    def do_PUT(self) -> None:
        self.server.entries[self.path] = self.rfile.read(int(self.headers["content-length"]))
        self.answer(201, b"")


@contextmanager
def serving() -> Iterator[Server]:
    with Server(("127.0.0.1", 0), Handler) as server:
        server.entries = {}
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def write_objects(folder: Path) -> list[str]:
    for file in range(FILES):
        numbers = range(file * KERNELS_PER_FILE, (file + 1) * KERNELS_PER_FILE)
        kernels = (f"__attribute__((global)) void k{n}(int *cell) {{ *cell = *cell * {n} + 1; }}\n" for n in numbers)
        write_if_changed(folder / f"file{file:02}.hip", launch_declarations() + "".join(kernels))
    return compile_stale(folder, [*COMPILE, "-fPIC", "-c"])


def measure(offlink: Path, runs: int | None) -> TeamCache:
    folder = toolchain.target_folder() / "bench" / NAME
    objects = write_objects(folder)

    def link(inputs: list[str], port: int | None, read_only: bool) -> Fetch:
        with tempfile.TemporaryDirectory(prefix="offlink-bench-") as cache:
            env = os.environ | {
                "OFFLINK_CACHE": "on",
                "OFFLINK_CACHE_DIR": cache,
                "OFFLINK_FLAGS": "--partition=kernel",
                "OFFLINK_REMOTE_CACHE": f"http://127.0.0.1:{port}" if port else "",
                "OFFLINK_REMOTE_CACHE_TOKEN": "",
                "OFFLINK_REMOTE_CACHE_READ_ONLY": str(read_only),
            }
            line = [*LINK, "-fuse-ld=lld", toolchain.through(offlink), "-shared", *inputs]
            cost = timing.measure_once([*line, "-o", Path(cache, "library.so")], folder, env)
            counts = json.loads(run([offlink, "cache", "stats", "--json"], env=env))
        return Fetch(cost.wall_seconds, counts["team_hits"], counts["misses"])

    def typical(inputs: list[str], port: int | None) -> Fetch:
        """The median time, and the worst counts."""
        all_runs = [link(inputs, port, True) for _ in range(runs or RUNS)]
        hits, misses = min(it.hits for it in all_runs), max(it.misses for it in all_runs)
        return Fetch(median(it.seconds for it in all_runs), hits, misses)

    with serving() as server:
        progress(f"{NAME}: filling the server, and linking from it")
        link(objects, server.server_port, False)
        server.delay = DELAY_SECONDS
        same = typical(objects, server.server_port)
        server.entries = {path: body for path, body in server.entries.items() if path.endswith(".part")}
        other = typical(objects, server.server_port)
    # One file, since a long link's own time varies by more than the server costs.
    with socket.create_server(("127.0.0.1", 0)) as silent:
        added = typical(objects[:1], silent.getsockname()[1]).seconds - typical(objects[:1], None).seconds
    return TeamCache(same, other, added)
