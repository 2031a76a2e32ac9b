"""The Compare view."""

import pytest
from playwright.sync_api import expect


@pytest.mark.screens("desktop-zh", "phone-en")
def test_a_blind_round_is_counted_once_by_method_despite_reloads(blank, address, shop, said):
    page = blank
    page.goto(f"{address}/#view=compare&customer=M0042")
    for method in ("associate", "propagation", "joint"):
        page.uncheck(f"#methods [value={method}]")
    page.check("#methods [value=popular]")
    page.check("#blind")
    letters = [said(f"List {letter}", f"清單 {letter}") for letter in "AB"]
    expect(page.locator(".column h3")).to_have_text(letters)
    blend, popular = (
        shop.recommend("M0042", method=method, fill=False).item_ids
        for method in ("blend", "popular")
    )
    good = blend[:3]
    for item_id in good:
        page.locator(f".verdict [value={item_id}]").first.check()
    page.reload()
    expect(page.locator(".column h3")).to_have_text(letters)
    expect(page.locator(".verdict .quiet")).to_have_count(0)
    page.dblclick("#round button")

    page.reload()
    expect(page.locator("#round button")).to_be_disabled()
    counts = {
        said("Blend", "綜合推薦"): 3,
        said("Best sellers", "暢銷排行"): len({*good} & {*popular}),
    }
    assert {*page.locator(".column h3").all_text_contents()} == {*counts}
    for name, ticked in counts.items():
        cells = page.locator("#tally tr", has_text=name).locator("td")
        expect(cells).to_have_text(["1", "10", str(ticked), f"{ticked * 10}%"])

    page.click("#restart")
    page.fill("#customer", "M0042")
    page.press("#customer", "Enter")
    expect(page.locator(".column h3")).to_have_text(letters)
    expect(page.locator(".verdict input:checked")).to_have_count(0)


@pytest.mark.screens("desktop-en")
def test_two_tabs_add_to_one_tally_with_a_row_for_each_approach(blank, address):
    other = blank.context.new_page()
    for tab, approach in (blank, "hybrid"), (other, "content"):
        tab.goto(f"{address}/#view=compare&customer=M0042&approach={approach}")
    for tab, n_rows in (blank, 4), (other, 8):
        tab.click("text=Add to the tally")
        for either in blank, other:
            expect(either.locator("#tally tbody tr")).to_have_count(n_rows)
    other.close()


@pytest.mark.screens("phone-en")
def test_no_round_is_offered_without_the_service_or_the_customer(blank, address, outage):
    blank.goto(f"{address}/#view=compare&customer=nobody")
    expect(blank.locator("#round")).to_have_text("There is no customer nobody.")
    with outage():
        blank.fill("#customer", "M0042")
        blank.press("#customer", "Enter")
        expect(blank.locator("#round")).to_contain_text("does not answer")
        expect(blank.locator("#round button")).to_have_count(0)
    expect(blank.locator("#round button")).to_have_text("Add to the tally")
