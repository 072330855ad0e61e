"""What the server refuses, and how it starts and ends."""

import socket
import subprocess
import time
from http.client import HTTPConnection
from pathlib import Path

import pytest
from playwright.sync_api import expect


def status(lab, path, body=None, **headers):
    connection = HTTPConnection("127.0.0.1", lab.port, timeout=60)
    connection.request("GET" if body is None else "POST", path, body, headers)
    return connection.getresponse().status


def living_members(session):
    """The processes of a session that have not ended."""
    members = []
    for file in Path("/proc").glob("[0-9]*/stat"):
        try:
            state, _, _, their_session = file.read_text().rsplit(")")[-1].split()[:4]
        except OSError:
            continue
        if int(their_session) == session and state != "Z":
            members.append(file.parent.name)
    return members


def test_it_listens_on_loopback_only(blank):
    tables = Path("/proc/net").glob("tcp*")
    rows = [line.split() for table in tables for line in table.read_text().splitlines()[1:]]
    listening = [row[1] for row in rows if row[3] == "0A" and row[1].endswith(f":{blank.port:04X}")]
    assert listening == [f"0100007F:{blank.port:04X}"]


def test_a_foreign_host_or_origin_is_refused(blank):
    here = f"localhost:{blank.port}"
    assert status(blank, "/", Host=here, Origin=f"http://{here}") == 200
    for host in [f"example.test:{blank.port}", f"{here}0", "localhost"]:
        assert status(blank, "/", Host=host) == 403
    for origin in ["http://example.test", "null", "http://127.0.0.1:1", f"https://{here}"]:
        for call in ["draw/graph", "state", "hints/0.1"]:
            assert status(blank, f"/api/{call}", "{}", Origin=origin) == 403


@pytest.mark.parametrize(
    "path",
    ["/Cargo.toml", "/src/lib.rs", "/book/../../Cargo.toml", "/book/%2e%2e/book.toml", "/book/"],
)
def test_no_other_file_is_served(blank, path):
    assert status(blank, path) == 404


def test_a_bad_request_is_refused(blank):
    assert status(blank, "/api/draw/graph", "[1]") == 400
    assert status(blank, "/api/draw/graph", " " * 5000) == 413
    assert status(blank, "/api/draw/nothing", "{}") == 404
    assert status(blank, "/api/hints/9.9", "{}") == 400
    assert status(blank, "/api/hints/0.1") == 404


def test_a_second_lab_is_refused(blank):
    second = blank.tool("lab", stderr=subprocess.PIPE)
    assert "already running" in second.communicate(timeout=60)[1]


@pytest.mark.parametrize("ending", ["interrupted", "killed"])
def test_it_leaves_no_process_and_starts_again_on_a_chosen_port(blank, page, ending):
    blank.open(page, "strides")
    expect(page.locator("figure svg")).to_be_visible()
    session = blank.process.pid
    assert len(living_members(session)) > 1
    if ending == "interrupted":
        blank.interrupt()
    else:
        blank.process.kill()
        blank.process.communicate()
    deadline = time.monotonic() + 30
    while living_members(session) and time.monotonic() < deadline:
        time.sleep(0.1)
    assert not living_members(session)
    expect(page.locator("#status")).to_have_text("The lab has stopped")
    expect(page.locator(".sheet.outdated svg")).to_be_visible()

    with socket.create_server(("127.0.0.1", 0)) as taken:
        refused = blank.tool("lab", "--port", str(taken.getsockname()[1]), stderr=subprocess.PIPE)
        assert "choose another with --port" in refused.communicate(timeout=60)[1]
    port = blank.port
    blank.start("--port", str(port))
    assert blank.port == port
    expect(page.locator("#status")).to_have_text("Up to date")
    expect(page.locator(".sheet:not(.outdated) svg")).to_be_visible()
