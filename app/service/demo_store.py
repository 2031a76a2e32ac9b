"""A small storefront for `tuijian demo --serve`. It plays the part of a shop's own server.

Its pages get every recommendation and search from the script. The server only signs the customer
in, keeps the cart and reports orders, as any shop would.
"""

import secrets
from pathlib import Path
from typing import Any

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse, RedirectResponse
from jinja2 import Environment

from ...live import LiveShop
from .public.signatures import shopper_token

MEMBER = "M0042"
_HEADERS = {
    "content-security-policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "referrer-policy": "same-origin",  # Otherwise a browser hides the origin of a form.
}


def demo_store_routes(live: LiveShop, signing_key: str) -> APIRouter:
    routes = APIRouter(prefix="/store", include_in_schema=False)
    source = Path(__file__).with_suffix(".html").read_text("utf-8")
    template = Environment(autoescape=True).from_string(source)

    def book(item_id: str) -> dict[str, Any] | None:
        items = live.current.data.items
        if (row := items.index(item_id)) < 0:
            return None
        return {"item_id": item_id} | {name: cells[row] for name, cells in items.columns.items()}

    def cart_of(request: Request) -> list[str]:
        return [id_ for id_ in request.cookies.get("demo_cart", "").split(":") if book(id_)]

    @routes.get("/")
    def page(request: Request, item: str = "", view: str = "") -> HTMLResponse:
        member = MEMBER if request.cookies.get("demo_member") else None
        html = template.render(
            view=view,
            book=book(item),
            cart=[*map(book, cart_of(request))],
            member=member,
            token=member and shopper_token(signing_key, member),
        )
        return HTMLResponse(html, headers=_HEADERS)

    @routes.post("/member")
    def sign_in_or_out(request: Request) -> RedirectResponse:
        return _redirect("./", demo_member="" if request.cookies.get("demo_member") else "1")

    @routes.post("/cart")
    def add_to_cart(request: Request, item: str) -> RedirectResponse:
        cart = cart_of(request)
        if book(item) and item not in cart:
            cart.append(item)
        return _redirect("./?view=cart", demo_cart=":".join(cart))

    @routes.post("/order")
    def order(request: Request) -> RedirectResponse:
        sale = {
            "event": "purchase",
            "order_id": secrets.token_hex(6),
            "customer_id": MEMBER if request.cookies.get("demo_member") else None,
            "session_id": request.cookies.get("tuijian_session"),
        }
        live.record([sale | {"item_id": item} for item in cart_of(request)])
        return _redirect("./?view=thanks", demo_cart="")

    return routes


def _redirect(address: str, **cookies: str) -> RedirectResponse:
    response = RedirectResponse(address, 303)
    for name, value in cookies.items():
        response.set_cookie(name, value, None if value else 0, path="/store", httponly=True)
    return response
