"""Headless Chromium, at the width of a desktop and of a phone."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def chromium_browser():
    chromium = shutil.which("chromium")
    if chromium is None:
        pytest.skip("the page was not tested: there is no `chromium` on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"])
