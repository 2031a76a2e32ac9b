"""Read what each row of a catalogue costs today, which during a sale is its sale price."""

import time

import polars as pl

from ...core.arrays import DAY
from ...core.messages import some
from ..cells.categorical import by_distinct, stripped, unless
from ..cells.dates import read_dates
from ..cells.numbers import without_currency
from ..table.reader import MappedTable

_CURRENCY_SIGNS = {
    "TWD": ["NT$", "NT.", "NTD", "台幣", "臺幣", "台币"],
    "CNY": ["RMB", "人民幣", "人民币"],
    "HKD": ["HK$", "港幣", "港币"],
    "USD": ["US$"],
    "EUR": ["€"],
    "GBP": ["£"],
    "INR": ["₹"],
}
"""Other spellings of currency codes. $, ¥ and 元 are left out, as several currencies use them."""
MIN_CURRENCY_SHARE = 0.1
"""A currency can be the shop's own only if at least this share of the prices name it."""


def read_prices(table: MappedTable) -> pl.Series:
    """Return each row's price as a number, or null if the price is in a foreign currency.

    A foreign price would otherwise be shown to shoppers, and filtered, as if it were in the shop's
    own currency.
    """
    prices = _prices_today(table)
    currencies = by_distinct(table.text("price"), _currency_of)
    if currencies.drop_nulls().n_unique() < 2:
        return prices
    is_foreign = _is_foreign(currencies, n_prices=prices.count())
    foreign = currencies.filter(is_foreign).unique().sort()
    table.note(
        f"the prices are in several currencies, so the prices in {some(foreign)} are left out "
        f"(rows {some(table.rows['row'].filter(is_foreign))}). Export all prices in one currency."
    )
    return unless(prices, is_foreign)


def _currency_of(prices: pl.Series) -> pl.Series:
    """Return the code of the currency that each price names, such as TWD for NT$, or null."""
    codes = {sign: code for code, signs in _CURRENCY_SIGNS.items() for sign in signs}
    prices = prices.str.replace_many(codes)
    before = prices.str.extract(r"^\s*([A-Z]{3})\s*[0-9]")
    after = prices.str.extract(r"[0-9]\s*([A-Z]{3})\s*$")
    return before.fill_null(after)


def _is_foreign(currencies: pl.Series, n_prices: int) -> pl.Series:
    """Mark the prices that name another currency than the shop's own.

    The shop's own currency is the one that is named most often. If even that currency is rare, the
    shop writes its own prices without a currency, and every named currency is foreign.
    """
    commonest = currencies.drop_nulls().mode().sort()[0]
    is_commonest = currencies.eq_missing(commonest)
    if is_commonest.sum() < MIN_CURRENCY_SHARE * n_prices:
        return currencies.is_not_null()
    return currencies.is_not_null() & ~is_commonest


def _prices_today(table: MappedTable) -> pl.Series:
    """Return each row's sale price while its sale is on, and otherwise its regular price."""
    prices = table.numbers("price", vital=False, spelt=without_currency)
    if "sale_price" in table:
        sale_prices = table.numbers("sale_price", vital=False, spelt=without_currency)
    elif "sale_amount_off" in table or "sale_percent_off" in table:
        sale_prices = _discounted(table, prices)
    else:
        return prices
    return sale_prices.zip_with(
        (sale_prices > 0).fill_null(value=False) & _sale_is_on(table), prices
    )


def _discounted(table: MappedTable, prices: pl.Series) -> pl.Series:
    """Take each row's discount off its price. In PrestaShop, an amount overrides a percentage."""
    amounts = table.numbers("sale_amount_off", vital=False).replace(0, None)
    percentages = table.numbers("sale_percent_off", vital=False).replace(0, None)
    return (prices - amounts.fill_null(prices * percentages / 100)).round(2)


def _sale_is_on(table: MappedTable) -> pl.Series:
    """Return whether each row's sale has begun and not ended. An unreadable date means no sale."""
    starts, ends = table.text("sale_starts"), table.text("sale_ends")
    if "sale_period" in table:
        starts, ends = table.text("sale_period").str.splitn("/", 2).struct.unnest()
    settings = table.reader.settings
    # Only Magento writes a sale's dates ambiguously, and it puts the month first.
    first, last = (
        read_dates(_without_zero_dates(cells), settings.date_order or "mdy", utc_offset=0)
        for cells in (starts, ends)
    )
    now = time.time()
    # A sale that ends on a date with no time of day lasts through that day.
    end = last.seconds + DAY * (last.seconds % DAY == 0).cast(pl.Int64)
    is_on = (first.seconds <= now).fill_null(value=True) & (end >= now).fill_null(value=True)
    return is_on & ~first.unreadable & ~last.unreadable


def _without_zero_dates(cells: pl.Series) -> pl.Series:
    """Make MySQL's `0000-00-00` a blank, because that date means that a sale has no limit."""
    return stripped(cells.str.replace("^0000-00-00.*", ""))
