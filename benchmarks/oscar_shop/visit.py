"""One shopper's visit, from the home page to the order, with a check after each step."""

import re
from pathlib import Path

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import BrowserContext, Locator

from tuijian.app import results

ADDRESS = dict.fromkeys(["first_name", "last_name", "line1", "line4"], "霧港") | {"postcode": "100"}


class Visit:
    def __init__(self, tabs: BrowserContext, origins: list[str], model: Path, shots: Path) -> None:
        # Oscar's pages ask a CDN for jQuery, and use their own copy when that request fails.
        tabs.route(re.compile(f"^(?!({'|'.join(origins)})/)"), lambda route: route.abort())
        self.page, self.model, self.shots = tabs.new_page(), model, shots

    def run(self, member: str | None) -> float:
        """Search, choose three recommended books and buy them. Return the revenue."""
        page = self.page
        if member:
            page.goto("/accounts/login/")
            self.submit({"login-username": f"{member}@shop.test", "login-password": member})
        first = self.shelves("/")
        assert ("for_you" in first) == bool(member), first
        page.click("#accept-cookies")
        self.inspect("1-home")

        page.goto("/search/?q=甜點")
        page.locator("[part=results] [part=item]", has_text="甜點").first.wait_for()
        page.fill("tuijian-search input", "wugang")
        page.get_by_role("option", name="霧港").first.click()
        match = page.locator("[part=results] [part=item]", has_text="霧港").first
        match.wait_for()
        self.inspect("2-search")
        found = self.open(match)
        self.inspect("3-product")
        home = self.shelves("/")
        assert home["recently_viewed"] == [found] and "for_you" in home, home

        orders_before, revenue_before = self.credit()
        basket, total = [], 0.0
        for _ in range(3):  # The shelf `left_in_cart` needs three books.
            card = page.locator("[data-shelf=for_you] [part=item]").first
            total += float(card.locator("[part=price]").inner_text().removeprefix("NT$"))
            basket.insert(0, self.open(card))
            address = page.url
            assert self.shelves("/")["recently_viewed"] == [basket[0], found]
            self.shelves(address)
            page.click("#add_to_basket_form [type=submit]")
            page.wait_for_selector(".alert-success")
            assert self.shelves("/")["recently_viewed"] == [found]
        if member:  # That shelf leaves out the current session's books, so start a new session.
            page.context.clear_cookies(name="tuijian_session")
            assert self.shelves("/")["left_in_cart"] == basket
        self.inspect("4-home")
        self.assert_not_offered(basket, "/basket/")
        self.inspect("5-basket")

        page.goto("/checkout/")
        if not member:
            self.submit({"username": "guest@shop.test"})
        self.submit(ADDRESS)
        page.click("#view_preview")
        page.click("#place-order")
        page.wait_for_url("**/thank-you/")
        self.assert_not_offered(basket, "/")
        self.inspect("6-home")
        assert self.credit() == (orders_before + 1, revenue_before + total), results(self.model)
        return total

    def submit(self, fields: dict[str, str]) -> None:
        for name, value in fields.items():
            self.page.fill(f"#id_{name}", value)
        with self.page.expect_navigation():
            self.page.keyboard.press("Enter")

    def shelves(self, address: str | None = None) -> dict[str, list[str]]:
        """Open a page, or stay on the current page, and return the item ids on each shelf."""
        if address:
            self.page.goto(address)
        self.page.wait_for_selector("[part=shelf]")
        ids = "(cards) => cards.map((card) => card.dataset.item)"
        return {
            str(shelf.get_attribute("data-shelf")): shelf.locator("[part=item]").evaluate_all(ids)
            for shelf in self.page.locator("[part=shelf]").all()
        }

    def open(self, card: Locator) -> str:
        """Click a book, check that the book's own page opens, and return the book's id."""
        item = str(card.get_attribute("data-item"))
        card.locator("[part=link]").click()
        self.page.wait_for_url(f"**/*_{item}/")
        self.assert_not_offered([item])
        return item

    def assert_not_offered(self, items: list[str], address: str | None = None) -> None:
        for name, shelf in self.shelves(address).items():
            assert not set(items) & set(shelf), f"{self.page.url}: {name} offers one of {items}"

    def credit(self) -> tuple[int, float]:
        """Return the orders and the revenue that are credited to the home page's `for_you`."""
        for placement in results(self.model)["placements"]:
            for row in placement["shelves"]:
                if (placement["placement"], row["shelf"]) == ("home", "for_you"):
                    return row["orders"], row["revenue"]
        return 0, 0.0

    def inspect(self, step: str) -> None:
        """Save a screenshot, run axe on Tuijian's elements, and check that the elements fit."""
        self.page.screenshot(path=self.shots / f"{step}.png", full_page=True)
        ours = "tuijian-shelves, tuijian-search"
        violations = Axe().run(self.page, context=ours).response["violations"]
        faults = [one for one in violations if one["impact"] in ("serious", "critical")]
        assert not faults, faults
        box, screen = self.page.locator(ours).bounding_box(), self.page.viewport_size
        assert box and screen and box["x"] + box["width"] <= screen["width"], box
