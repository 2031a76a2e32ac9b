"""Parse the text form of request options: link weights, attributes and actions."""

from collections.abc import Iterable

from ..core.data.event_words import event_kind
from ..core.errors import RequestError
from ..recommend import Action, LinkWeights

_LINK_TYPES = set(LinkWeights.model_fields) - {"attributes"}


def parse_pairs(option: str, texts: Iterable[str]) -> dict[str, str]:
    """Parse `NAME=VALUE` texts into a dictionary. `option` is named in the error message."""
    pairs = {}
    for text in texts:
        name, _, value = (part.strip() for part in text.rpartition("="))
        if not name:
            raise RequestError(f"{option} {text}: give a name and a value, as NAME=VALUE.")
        pairs[name] = value
    return pairs


def parse_names(texts: Iterable[str]) -> list[str]:
    """Split comma-separated texts into one list of names.

    >>> parse_names(["price, url", "image"])
    ['price', 'url', 'image']
    """
    names = (name.strip() for text in texts for name in text.replace("，", ",").split(","))
    return [name for name in names if name]


def parse_weights(texts: Iterable[str]) -> LinkWeights:
    """Parse `NAME=WEIGHT` texts, which say how much each kind of relation counts in a score.

    A name is either a built-in kind, such as `content`, or else an attribute, such as `price`.

    >>> weights = parse_weights(["content=0", "price=3"])
    >>> weights.content, weights.attributes
    (0.0, {'price': 3.0})
    """
    types, attributes = {}, {}
    for name, value in parse_pairs("--weight", texts).items():
        if name in _LINK_TYPES:
            types[name] = value
        else:
            attributes[name] = value
    return LinkWeights.checked(types | {"attributes": attributes}, "--weight ", RequestError)


def parse_action(text: str) -> Action:
    """Parse a visitor's action from `EVENT:ITEM` or `EVENT=NUMBER:ITEM`.

    The number is the duration in seconds for a view, and the rating in stars for any other event.

    >>> parse_action("view=40:A12")
    Action(item='A12', event='view', seconds=40.0, rating=None)
    """
    kind, _, item = text.partition(":")
    if not item:
        raise RequestError(f"--action {text}: give an event and an id, such as cart:A12.")
    event, _, number = kind.strip().lower().partition("=")
    given = {"seconds" if event_kind(event) == "view" else "rating": number} if number else {}
    return Action.checked(
        {"item": item, "event": event, **given}, f"--action {text}: ", RequestError
    )
