"""Turn checked events and changes into the journal's rows, with ids as the model spells them."""

from collections.abc import Mapping, Sequence

from ..core.arrays import DAY
from ..core.data.dataset import OTHER_IDS
from ..core.data.ids import normalised_id
from ..core.data.live_state import VARIANT_FACTS, variant_or_blank
from ..core.errors import RequestError
from ..core.messages import some
from ..recommend import Model
from .events import ItemChange, LiveEvent
from .storage.ids import customer_id, list_number, plain_id, session_id, variant_id
from .storage.journal import ChangeRow, EventRow

PRICED = ("purchase", "loan")
"""The events that keep the catalogue's price of their item."""


def event_rows(
    events: Sequence[LiveEvent], model: Model, prices: Mapping[int, str], now: float
) -> list[EventRow]:
    """Convert validated events to the rows that are stored in the database of live events.

    A sale's price comes from `prices`, the items' prices that were sent after the model was built,
    or else from the model's catalogue.
    """
    items, rows = model.graph.items, []
    positions = items.indices(event.item_id for event in events).tolist()
    for place, (event, position) in enumerate(zip(events, positions, strict=True)):
        sent = normalised_id(event.item_id)
        item = items.label(position)[0] if position >= 0 else sent
        seconds = now if event.time is None else model.live.clock.utc(event.time)
        if not 0 <= seconds <= now + DAY:
            raise RequestError(
                f"events.{place}.time: {event.time} is before 1970 or after tomorrow."
            )
        if not item:
            raise RequestError(f"events.{place}: its item_id is blank.")
        if (order := plain_id(event.order_id)) is None and event.event == "purchase":
            raise RequestError(f"events.{place}: a purchase needs its order_id.")
        is_priced = event.event in PRICED and position >= 0
        customer = customer_id(model, event.customer_id)
        # Staff record a return days after the order. With the order's session, it would count as a
        # sign-in, and give the customer the visit of whoever uses that browser by then.
        session = None if customer and event.event == "return" else session_id(event.session_id)
        rows.append(
            EventRow(
                received=now,
                time=min(seconds, now),
                event=event.event,
                item=item,
                variant=None if sent == item else _variant(model, position, sent),
                customer=customer,
                session=session,
                order_id=order,
                quantity=event.quantity if "quantity" in event.model_fields_set else None,
                price=event.price,
                catalogue_price=items.price(position, prices.get(position)) if is_priced else None,
                rating=event.rating,
                seconds=event.seconds,
                list_id=list_number(event.list_id),
                event_id=plain_id(event.event_id),
                gift=event.gift if event.event == "purchase" else None,
            )
        )
    return rows


def _variant(model: Model, item: int, sent: str) -> str | None:
    """Return one standard id for the size or colour that the id `sent` refers to.

    A shop may send a SKU in one event and a barcode in another, and both must give the same result.
    """
    key = variant_id(sent, model.graph.items.label(item)[0])
    named = [one for one in model.live.variants.of_item(item) if one.has_id(key)]
    return named[0].ids.splitlines()[-1].partition("=")[2] if len(named) == 1 else None


def change_rows(changes: Sequence[ItemChange], model: Model) -> list[ChangeRow]:
    """Convert item changes to database rows, with one row for each changed field.

    A change of stock or of being on sale is stored for the size or colour that was named.
    """
    items, rows = model.graph.items, []
    own = [name for name in items.columns if not name.startswith(OTHER_IDS)]
    for place, change in enumerate(changes):
        if strange := [name for name in change.model_extra or () if name not in own]:
            known = some(dict.fromkeys([*ItemChange.model_fields, *own]), 40)
            raise RequestError(
                f"items.{place}: the catalogue has no column {strange[0][:60]!r}. It has: {known}."
            )
        position = items.index(change.item_id)
        item = items.ids[position] if position >= 0 else normalised_id(change.item_id)
        if not item:
            raise RequestError(f"items.{place}: its item_id is blank.")
        variant = variant_id(change.item_id, item)
        if variant:
            variant = variant_or_blank(model.live.variants.of_item(position), variant)
        rows += [
            ChangeRow(item, variant if fact in VARIANT_FACTS else "", fact, value)
            for fact, value in change.facts().items()
        ]
    return rows
