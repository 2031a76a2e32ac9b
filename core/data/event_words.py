"""The words that name each kind of event, in files and in requests alike."""

from functools import cache

from ..text.script import key

EVENT_WORDS = {
    "purchase": """
        purchased purchases buy bought order ordered sale sales sold paid pay payment transaction
        checkout place_order 結帳 購買 買 下單 訂購 銷售 銷貨 銷貨單 售出 支付 付款 成交 消費
    """,
    "loan": """
        loaned issue issued borrow borrowed lend lent checked_out 借 借閱 借出 借書 外借 出借 借入
        自助借書 預約借書
    """,
    "renewal": "renew renewed 續借 續 續期 展期 網上續借 線上續借 自助續借",
    "return": """
        returned refund refunded checked_in 退 退貨 退款 銷退 銷退單 退貨單 銷貨退回 還 還書 歸還
        還回 還入 自助還書
    """,
    "view": """
        viewed views click clicked clicks clk page_view view_item select_item product_view
        item_view view_product view_content product_click item_click detail detail_view pv ipv
        browse read visit 瀏覽 點擊 點閱 點選 查看 閱讀 閱覽 檢視 觀看 看 訪問 瀏覽商品 商品瀏覽
        查看商品 點擊商品 商品點擊 查看詳情
    """,
    "cart": """
        add_to_cart add_cart cart_add added_to_cart basket add_to_basket hold reserve reservation
        加入購物車 加購物車 放入購物車 添加購物車 購物車 加購 加車 預約
    """,
    "remove_from_cart": """
        removed_from_cart cart_remove remove_from_basket 移出購物車 移除購物車 取消預約
    """,
    "wishlist": """
        add_to_wishlist wish favourite favorite fav collect like bookmark 收藏 加入收藏 想讀
    """,
    "remove_from_wishlist": "removed_from_wishlist unfavourite unfavorite unlike 取消收藏",
    "dismiss": "dismissed not_interested 不感興趣 沒興趣",
    "download": "downloaded 下載",
    "remark": "comment review 留言 評論",
    "rating": "rate rated 評分 評價 打分",
    "search": "search_click 搜尋 搜索 檢索",
    "ignore": """
        impression exposure view_item_list view_cart begin_checkout
        add_payment_info add_shipping_info login logout sign_up scroll session_start first_visit
        user_engagement 曝光 登入 登錄 登出 註冊
    """,
}
"""The synonyms of each kind of event. The kind's own name is accepted too. The kind `ignore` is for
events that show no interest in an item."""


def event_kind(word: str) -> str | None:
    """Return the kind of event, such as "cart", that a word names, or None for an unknown word.

    Case, spacing and the difference between Traditional and Simplified Chinese are ignored.

    >>> event_kind("Add to cart"), event_kind("续借"), event_kind("4")
    ('cart', 'renewal', None)
    """
    spelt = key(word)
    return _kinds(spelt.isascii()).get(spelt)


@cache
def _kinds(latin: bool) -> dict[str, str]:
    """Map each word that shops use for an event, such as "add to cart", to its kind ("cart").

    The words are normalised. `latin` selects the Latin-script words, or else the Chinese words. The
    two are kept apart so that English input does not load the Traditional-to-Simplified converter.
    """
    pairs = ((word, kind) for kind, words in EVENT_WORDS.items() for word in (kind, *words.split()))
    return {key(word): kind for word, kind in pairs if word.isascii() == latin}
