"""Starts labs on real workspaces, and a browser. Run `cargo build`, and then `pytest tests/lab`."""

import os
import re
import shutil
import signal
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

CHECKOUT = Path(__file__).resolve().parents[2]
TARGET = Path(os.environ.get("CARGO_TARGET_DIR", CHECKOUT / "target")).resolve()
TOOL = TARGET / "debug" / "matchstick"
BUILD_MS = 600_000

# Long enough for the build that follows a save.
expect.set_options(timeout=120_000)
# A shell has its background jobs ignore Ctrl-C, and a lab would inherit that from this process.
signal.signal(signal.SIGINT, signal.default_int_handler)


class Lab:
    def __init__(self, name, *options, optimised=True):
        # The same path on each run lets cargo reuse what it built.
        self.root = TARGET / "tmp" / "lab tests" / name
        shutil.rmtree(self.root, ignore_errors=True)
        self.root.mkdir(parents=True)
        assert self.tool("new", ".", *options).wait() == 0
        if not optimised:
            (self.root / ".cargo").mkdir()
            setting = "profile.dev.package.matchstick.opt-level = 0"
            (self.root / ".cargo" / "config.toml").write_text(setting)
        self.start()

    def tool(self, *arguments, **options):
        environment = os.environ | {"CARGO_TARGET_DIR": str(TARGET)}
        command = [TOOL, *arguments]
        return subprocess.Popen(command, cwd=self.root, env=environment, text=True, **options)

    def start(self, *options):
        self.process = self.tool("lab", *options, stdout=subprocess.PIPE, start_new_session=True)
        self.url = self.process.stdout.readline().strip()
        assert self.url.startswith("http://127.0.0.1:")
        self.port = int(self.url.rsplit(":")[-1])

    def interrupt(self):
        """What Ctrl-C does at a terminal."""
        os.killpg(self.process.pid, signal.SIGINT)
        self.process.communicate(timeout=30)

    def restart(self, *options):
        self.interrupt()
        self.start(*options)

    def open(self, page, address):
        """Goes to a page, or to a chapter if the address is a path, and waits for its code."""
        page.goto(self.url + address if address.startswith("/") else f"{self.url}/#{address}")
        expect(page.locator("#status")).to_have_class(re.compile("good|bad"), timeout=BUILD_MS)

    def state(self, page):
        return page.request.post(f"{self.url}/api/state", data={"attention": ""}).json()

    @contextmanager
    def edited(self, page, path, old, new):
        """Saves a change, and undoes it afterwards. Each time, it waits for the lab to notice."""
        file = self.root / path
        text = file.read_text()
        assert old in text
        self.save(page, file, text.replace(old, new, 1))
        try:
            yield
        finally:
            self.save(page, file, text)

    def save(self, page, file, text):
        before = self.state(page)["revision"]
        file.write_text(text)
        for _ in range(600):
            if self.state(page)["revision"] > before:
                return
            page.wait_for_timeout(50)
        pytest.fail("the lab did not notice the save")

    def beginning(self, page, path, function, code):
        """As `edited`, with `code` put first in a function."""
        text = (self.root / path).read_text()
        start = text.index(f" fn {function}(")
        head = text[start : text.index("{", start) + 1]
        return self.edited(page, path, head, head + code)


@pytest.fixture(scope="session")
def blank():
    lab = Lab("blank")
    yield lab
    lab.interrupt()


@pytest.fixture(scope="session")
def solved():
    lab = Lab("solved", "--solved")
    yield lab
    lab.interrupt()


@pytest.fixture(scope="session")
def edited():
    """A solved workspace that builds quickly after a save."""
    lab = Lab("edited", "--solved", optimised=False)
    yield lab
    lab.interrupt()


@pytest.fixture(params=["blank", "solved"])
def lab(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="session")
def browser():
    chromium = shutil.which("chromium")
    assert chromium, "install Chromium"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def page(browser):
    """A tab on a small laptop. No script may fail in it, and it may ask nothing of another host."""
    page, errors, addresses = browser.new_page(viewport={"width": 1280, "height": 680}), [], []
    page.on("pageerror", lambda error: errors.append(error))
    page.on("request", lambda request: addresses.append(request.url))
    yield page
    assert page.evaluate("document.documentElement.scrollWidth") <= 1280
    page.close()
    assert not errors
    assert all(address.startswith("http://127.0.0.1:") for address in addresses)
