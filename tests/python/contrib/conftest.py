"""A loopback server that stands in for the repository of datasets and models."""

import functools
import threading
from http.server import HTTPServer, SimpleHTTPRequestHandler
from types import SimpleNamespace

import pytest


@pytest.fixture
def repository(tmp_path, monkeypatch):
    """Serves `folder` at `url`, and runs the test in an empty current folder and MXNET_HOME."""
    folder, work = tmp_path / "served", tmp_path / "work"
    folder.mkdir()
    work.mkdir()
    handler = functools.partial(SimpleHTTPRequestHandler, directory=folder)
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/"
        monkeypatch.setenv("MXNET_GLUON_REPO", url)
        monkeypatch.setenv("MXNET_HOME", str(work / "home"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.chdir(work)
        yield SimpleNamespace(folder=folder, url=url)
        server.shutdown()
