import json
import os
import shutil
import socket
import threading
from datetime import date
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest
from hypothesis import settings

from sayagain.settings import load_settings
from sayagain.simulator.output import simulate
from sayagain.text.encoder import Encoder
from sayagain.workspace import Workspace
from sayagain.workspace.create import prepare_workspace
from tests.making import run, set_params

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")

# Tests must never reach the destinations of whoever runs them.
for name in ("SAYAGAIN_ALERT_URLS", "SAYAGAIN_DATABASE_URL", "SAYAGAIN_WORKSPACE"):
    os.environ.pop(name, None)


@pytest.fixture(scope="session")
def simulated(tmp_path_factory):
    folder = tmp_path_factory.mktemp("simulated")
    simulate(folder, turns=3000, days=12, start=date(2026, 3, 2), annotations=500, seed=1)
    return folder


@pytest.fixture(scope="session")
def later_traffic(tmp_path_factory):
    folder = tmp_path_factory.mktemp("later")
    simulate(folder, turns=1000, days=1, start=date(2026, 4, 1), annotations=0, seed=2)
    return folder


@pytest.fixture(scope="session")
def learned(simulated, tmp_path_factory):
    """A workspace after one whole run. Tests that change it take `workspace` instead."""
    folder = tmp_path_factory.mktemp("learned") / "a workspace"
    workspace = prepare_workspace(folder, str(simulated / "logs"), simulated / "annotations.csv")
    set_params(workspace, generator={"max_steps": 8, "max_requests": 16})
    run("sayagain", "learn", simulated / "logs", "--workspace", folder)
    return workspace


@pytest.fixture
def workspace(learned, tmp_path):
    shutil.copytree(learned.root, tmp_path / "copy", symlinks=True)
    yield Workspace(tmp_path / "copy")
    shutil.rmtree(tmp_path / "copy")


@pytest.fixture(scope="session")
def encoder(tmp_path_factory):
    return Encoder.fetch(load_settings().encoder, tmp_path_factory.mktemp("encoder"))


@pytest.fixture
def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@pytest.fixture
def webhook():
    """A local receiver of JSON. Set `status` to make it fail."""
    hook = SimpleNamespace(received=[], status=200, reply={})

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            if hook.status == 200:
                hook.received.append(body)
            self.send_response(hook.status)
            self.end_headers()
            self.wfile.write(json.dumps(hook.reply).encode())

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        hook.url = f"json://127.0.0.1:{server.server_port}/"
        yield hook
        server.shutdown()


@pytest.fixture(scope="session")
def require():
    """Skips a test whose program is not installed, except in CI, which installs them all."""

    def check(found, name):
        if not found:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
        return found

    return check


@pytest.fixture
def page(require):
    from playwright.sync_api import sync_playwright

    chromium = require(shutil.which("chromium"), "chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-quic"])
        yield browser.new_page(viewport={"width": 1400, "height": 900})
        browser.close()
