"""Headless Chromium, as a desktop in English and as a phone in Traditional Chinese."""

import re
import shutil
from contextlib import ExitStack, contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

from tuijian.app.service import create_app
from tuijian.live import LiveShop

expect.set_options(timeout=12_000)
SCREENS = {
    "desktop-en": (1400, "en"),
    "phone-zh": (360, "zh-TW"),
    "desktop-zh": (1400, "zh-TW"),
    "phone-en": (360, "en"),
}
ELSEWHERE = re.compile(r"^(?!http://127\.0\.0\.1:)")


def pytest_generate_tests(metafunc):
    """Run a test on the screens that its `screens` mark names, or else on the first two."""
    if "screen" in metafunc.fixturenames:
        mark = metafunc.definition.get_closest_marker("screens")
        metafunc.parametrize("screen", mark.args if mark else [*SCREENS][:2])


@pytest.fixture(scope="package")
def browser():
    """Share one browser, and close it after this package, because it keeps an event loop running."""
    chromium = shutil.which("chromium")
    if chromium is None:
        pytest.skip("the page was not tested: there is no `chromium` on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"])


@pytest.fixture
def blank(browser, screen):
    """Open a tab that fails its test on a script's error, an overflow or a call to another site."""
    width, locale = SCREENS[screen]
    with browser.new_context(viewport={"width": width, "height": 800}, locale=locale) as context:
        page, faults = context.new_page(), []
        context.set_default_timeout(12_000)
        context.route(ELSEWHERE, lambda route: faults.append(route.request.url) or route.abort())
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
        yield page
        assert not faults
        assert page.evaluate("document.documentElement.scrollWidth") <= width


@pytest.fixture
def said(screen):
    """Choose the text in the screen's language."""
    return lambda english, chinese: chinese if screen.endswith("zh") else english


@pytest.fixture
def page(blank, address):
    blank.goto(address)
    return blank


@pytest.fixture
def live(copy):
    return LiveShop.open(copy)


@pytest.fixture
def desk(blank, copy, listening):
    """Start a service on a model that may be changed, and open the page at a view."""
    with ExitStack() as services:

        def desk(view, **given):
            address = services.enter_context(listening(create_app(copy, **given)))
            blank.goto(f"{address}/#{view}")
            return blank

        yield desk


@pytest.fixture
def slow_link(blank):
    """Hold back the page's edits during a block. The block gets a function that awaits the first."""

    @contextmanager
    def slow_link():
        held, holding = [], True

        def hold(route):
            if holding and route.request.method == "POST":
                held.append(route)
                blank.evaluate("window.isEditHeld = true")
            else:
                route.continue_()

        blank.route("**/v1/editors", hold)
        yield lambda: blank.wait_for_function("() => window.isEditHeld")
        holding = False
        for route in held:
            route.continue_()

    return slow_link


@pytest.fixture
def outage(blank):
    """Refuse the page's connections to the service during a block."""

    @contextmanager
    def outage():
        blank.route("**/v1/**", lambda route: route.abort("connectionrefused"))
        yield
        blank.unroute("**/v1/**")

    return outage
