"""Headless Chromium, as a desktop in English and as a phone in Traditional Chinese."""

from contextlib import ExitStack, contextmanager

import pytest

from tuijian.app.service import create_app
from tuijian.live import LiveShop

SCREENS = {
    "desktop-en": (1400, "en"),
    "phone-zh": (360, "zh-TW"),
    "desktop-zh": (1400, "zh-TW"),
    "phone-en": (360, "en"),
}


def pytest_generate_tests(metafunc):
    """Run a test on the screens that its `screens` mark names, or else on the first two."""
    if "screen" in metafunc.fixturenames:
        mark = metafunc.definition.get_closest_marker("screens")
        metafunc.parametrize("screen", mark.args if mark else [*SCREENS][:2])


@pytest.fixture(scope="package")
def tabs(chromium):
    """Open one tab for each language, since a new tab costs more than most tests."""
    with chromium() as browser:
        yield {locale: browser.new_context(locale=locale).new_page() for locale in ("en", "zh-TW")}


@pytest.fixture
def blank(tabs, screen, address):
    """Give a tab that fails its test on a script's error, a blocked resource or an overflow."""
    width, locale = SCREENS[screen]
    page, faults = tabs[locale], []
    page.set_viewport_size({"width": width, "height": 800})
    page.context.set_default_timeout(60_000)

    def note(line):
        if "Security Policy" in line.text or "NAME_NOT_RESOLVED" in line.text:
            faults.append(line.text)

    def note_error(error):
        faults.append(error)

    page.on("console", note)
    page.on("pageerror", note_error)
    yield page
    page.remove_listener("console", note)
    page.remove_listener("pageerror", note_error)
    page.unroute_all(behavior="ignoreErrors")
    page_width = page.evaluate("document.documentElement.scrollWidth")
    page.evaluate("localStorage.clear(), sessionStorage.clear()")
    page.goto(f"{address}/page/icon.svg")
    assert not faults
    assert page_width <= width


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
    """Hold back the page's edits during a block. The block can wait for the first edit."""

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
def quick_polls(blank):
    """Let the page ask the service for changes more often, so that a test need not wait long."""

    def hurry(route):
        answer = route.fetch()
        script = answer.text().replace("POLL_MILLISECONDS = 1500", "POLL_MILLISECONDS = 100")
        route.fulfill(response=answer, body=script)

    blank.route("**/page/main.js", hurry)


@pytest.fixture
def outage(blank, quick_polls):
    """Refuse the page's connections to the service during a block."""

    @contextmanager
    def outage():
        blank.route("**/v1/**", lambda route: route.abort("connectionrefused"))
        yield
        blank.unroute("**/v1/**")

    return outage
