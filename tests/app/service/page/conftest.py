"""Headless Chromium, at the width of a desktop and of a phone."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    if chromium is None:
        pytest.skip("the page was not tested: there is no `chromium` on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"])


@pytest.fixture(params=[1400, 360], ids=["desktop", "phone"])
def blank(browser, request):
    """Open a tab that fails its test on an error in a script, or on a request to another site."""
    with browser.new_context(
        viewport={"width": request.param, "height": 800}, locale="en"
    ) as context:
        page, faults, requests = context.new_page(), [], []
        page.set_default_timeout(60_000)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
        page.on("request", lambda sent: requests.append(sent.url))
        yield page
        assert not faults
        assert all(url.startswith(page.url.partition("#")[0]) for url in requests)


@pytest.fixture
def page(blank, address):
    blank.goto(address)
    return blank
