"""page.py BIMLC [FOLDER]: tries the page of `bimlc docs` in headless Chromium, and saves screenshots in FOLDER."""

import base64
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
IS_ROOT = os.geteuid() == 0
MARKUP = "<img src=x onerror=console.error(1)>"
FLAGS = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update"
WATCH_ADDRESS = "window.moved = new Promise(done => addEventListener('hashchange', () => done()))"
KEY_CODES = {"Enter": 13, "Escape": 27, "ArrowDown": 40, "/": 191}


class Browser:
    """One tab, driven through the DevTools protocol over a pipe."""

    def __init__(self, profile: Path) -> None:
        flags = [*FLAGS.split(), "--disable-sync", "--remote-debugging-pipe", f"--user-data-dir={profile}"]
        # Chromium reads its commands from descriptor 3, and answers on 4.
        command = ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh", chromium(), *flags]
        self.process = subprocess.Popen(command + ["--no-sandbox"] * IS_ROOT, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.unread = b""
        self.events: list[dict[str, Any]] = []
        self.session: dict[str, str] = {}
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in ["Page", "Runtime", "Log", "Network"]:
            self.call(f"{domain}.enable")
        self.call("Emulation.setDeviceMetricsOverride", width=1280, height=760, deviceScaleFactor=1, mobile=False)

    def receive(self) -> dict[str, Any]:
        assert self.process.stdout
        while b"\0" not in self.unread:
            chunk = os.read(self.process.stdout.fileno(), 1 << 20)
            assert chunk, "Chromium has ended"
            self.unread += chunk
        message, self.unread = self.unread.split(b"\0", 1)
        self.events.append(json.loads(message))
        return self.events[-1]

    def call(self, method: str, **parameters: object) -> dict[str, Any]:
        assert self.process.stdin
        self.process.stdin.write(json.dumps({"id": 1, "method": method, "params": parameters, **self.session}).encode() + b"\0")
        self.process.stdin.flush()
        while "id" not in (answer := self.receive()):
            pass
        assert "error" not in answer, answer
        return dict(answer["result"])

    def told(self, method: str) -> list[dict[str, Any]]:
        return [event["params"] for event in self.events if event.get("method") == method]

    def open(self, page: Path) -> None:
        loads = len(self.told("Page.loadEventFired"))
        self.call("Page.navigate", url=page.as_uri())
        while len(self.told("Page.loadEventFired")) == loads:
            self.receive()

    def evaluate(self, script: str) -> object:
        answer = self.call("Runtime.evaluate", expression=script, returnByValue=True, awaitPromise=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def follow(self, script: str) -> None:
        """Runs what changes the address, and waits until the page has answered."""
        self.evaluate(f"{WATCH_ADDRESS}; {script}; moved")

    def visible(self, selector: str) -> list[str]:
        found = f"[...document.querySelectorAll({selector!r})].filter(e => e.checkVisibility()).map(e => e.textContent)"
        texts = self.evaluate(found)
        assert isinstance(texts, list)
        return texts

    def press(self, *keys: str) -> None:
        for key in keys:
            text = "\r" if key == "Enter" else ""
            for kind in ["keyDown", "keyUp"]:
                self.call("Input.dispatchKeyEvent", type=kind, key=key, text=text, windowsVirtualKeyCode=KEY_CODES[key])

    def search(self, text: str) -> list[str]:
        self.press("Escape", "/")
        self.call("Input.insertText", text=text)
        return self.visible("nav a")

    def enter(self) -> None:
        self.evaluate(f"{WATCH_ADDRESS}; 0")
        self.press("Enter")
        self.evaluate("moved")

    def close(self) -> None:
        self.session = {}
        self.call("Browser.close")
        self.process.wait()


def chromium() -> str:
    if not shutil.which("chromium"):
        apt = ["sudo"] * (not IS_ROOT) + ["env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qy"]
        subprocess.run([*apt, "update"], check=True)
        subprocess.run([*apt, "install", "--no-install-recommends", "chromium"], check=True)
    return "chromium"


def make_pages(bimlc: Path, work: Path) -> tuple[Path, Path]:
    """The page of two examples, whose second run of three failed, and a page of 1,000 tables."""

    def call(project: Path, *arguments: str, status: int = 0) -> None:
        ended = subprocess.run([bimlc, *arguments], cwd=project, capture_output=True, text=True)
        assert ended.returncode == status, ended.stdout + ended.stderr

    shop, large = work / "shop", work / "large"
    for example in ["metadata", "examples/two-lookups"]:
        shutil.copytree(ROOT / example, shop / "metadata", dirs_exist_ok=True, ignore=shutil.ignore_patterns("*.db"))
    local = "--connection=DW=sqlite:mart.db"
    call(shop, "run", local, "--select=shop", "--select=Sales")
    (shop / "metadata/data/stores.csv").unlink()
    call(shop, "run", local, status=1)
    call(shop, "run", local, "--select=shop.products", "--select=Sales")
    call(shop, "docs", local)

    columns = {f"column{number}": "int" for number in range(20)}
    columns[MARKUP] = "int"
    tables = {f"t{at:03}": {"file": f"{at}.csv", "columns": {**columns, f"only{at}x": "date"}} for at in range(1000)}
    large.mkdir()
    metadata = {"connections": {"db": "sqlite:x.db"}, "sources": {"s": {"target": "db", "schema": "s", "tables": tables}}}
    (large / "large.yaml").write_text(json.dumps(metadata))
    call(large, "docs", "--locked", "large.yaml")
    return shop / "site/index.html", large / "site/index.html"


def try_example(browser: Browser) -> None:
    assert browser.visible("h1") == ["shop"]
    assert browser.search("PRICE") == ["main.products"]
    browser.enter()
    assert browser.visible("h1") == ["main.products"] and browser.visible(".match [data-term]") == ["price"]
    assert browser.search("no such thing") == [] and browser.visible("#found") == ["Nothing found"]
    assert browser.search("store_id") == ["main.sales", "main.stores", "main.sales_targets"]
    browser.press("ArrowDown", "ArrowDown")
    browser.enter()
    assert browser.visible("h1") == ["main.stores"] and "stores.csv" in browser.visible(".error")[0]
    browser.press("Escape")
    browser.evaluate("document.querySelector('.shown svg .view').parentNode.focus()")
    browser.enter()
    assert browser.visible("h1") == ["main.revenue_by_store"]
    browser.follow("history.back()")
    assert browser.visible("h1") == ["main.stores"]
    browser.follow("location.hash = 'flow-Sales-Load'")
    assert browser.visible("h1") == ["Sales"] and "Match: 3 rows" in browser.visible(".label")
    spilt = "[...document.querySelectorAll('.shown .box')].filter(g => g.getBBox().width > g.children[1].getBBox().width).length"
    assert browser.evaluate(spilt) == 0, "a name is wider than its box"
    browser.follow("location.hash = 'run-000001'")
    assert len(browser.visible(".timeline i")) >= 3


def take_screenshots(browser: Browser, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for scheme in ["light", "dark"]:
        browser.call("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": scheme}])
        for place in ["overview", "table-warehouse-main.sales", "package-Sales", "run-000002"]:
            browser.follow(f"location.hash = {place!r}")
            (folder / f"{place}-{scheme}.png").write_bytes(base64.b64decode(browser.call("Page.captureScreenshot")["data"]))


def try_pages(browser: Browser, shop: Path, large: Path) -> None:
    browser.open(shop)
    try_example(browser)
    if sys.argv[2:]:
        take_screenshots(browser, Path(sys.argv[2]))

    browser.open(large)
    assert browser.search("only777x") == ["s.t777"]
    browser.enter()
    assert browser.visible("h1") == ["s.t777"] and MARKUP in browser.visible("[data-term]")

    browser.call("Emulation.setScriptExecutionDisabled", value=True)
    browser.open(shop)
    assert {"main.products", "Sales"} <= set(browser.visible("h1")) and "price" in browser.visible("[data-term]")
    assert browser.visible("#search") == []

    for complaint in ["Runtime.exceptionThrown", "Runtime.consoleAPICalled", "Log.entryAdded"]:
        assert browser.told(complaint) == [], browser.told(complaint)
    requests = {sent["request"]["url"] for sent in browser.told("Network.requestWillBeSent")}
    assert {url for url in requests if not url.startswith("data:")} == {shop.as_uri(), large.as_uri()}, requests


def main() -> None:
    chromium()
    signal.alarm(300)  # A page that never answers must not hang the checks. Chromium ends when its pipe closes.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        pages = make_pages(Path(sys.argv[1]).resolve(), Path(folder))
        browser = Browser(Path(folder) / "profile")
        try:
            try_pages(browser, *pages)
        finally:
            browser.close()
    print("The page works in Chromium.")


if __name__ == "__main__":
    main()
