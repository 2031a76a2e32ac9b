"""The bodies of the service's answers. These classes also describe the answers in OpenAPI."""

from collections.abc import Mapping
from typing import Any, Literal

from pydantic import BaseModel, Field
from pydantic_core import to_json
from starlette.responses import JSONResponse

from ...live.experiment import Arm
from ...live.health import Problem
from ...recommend import Boost, Hit, PickedShelf


class Json(JSONResponse):
    def render(self, content: Any) -> bytes:
        return to_json(content, inf_nan_mode="null")


def encodable(text: str) -> str:
    """Replace any lone surrogate in a client's text, so that the text can be sent as UTF-8."""
    return text.encode(errors="replace").decode()


def with_arm(answer: dict[str, Any], arm: str | None) -> dict[str, Any]:
    """Add `arm`, the shopper's group in an A/B test, to a response body.

    `arm` is None if the request was not part of a test. The body is then returned unchanged.
    """
    return answer | {"arm": arm} if arm else answer


_ARM = "The shopper's arm. It is left out unless the request took part in an experiment."
_LIST_ID = "Send it with the events that this list led to. Only a recorded list has one."


class Listing(BaseModel):
    model: int = Field(description="The version that answered.")
    items: list[Hit] = Field(description="Best first.")
    unknown: list[str] = Field(description="The ids in the request that the model does not know.")
    list_id: str | None = Field(default=None, description=_LIST_ID)
    arm: Arm | None = Field(default=None, description=_ARM)


class Shelved(BaseModel):
    shelf: str = Field(description="Its name, for programs.")
    title: str = Field(description="Its heading, for shoppers.")
    list_id: str | None = Field(description=_LIST_ID)
    items: list[Hit] = Field(description="Best first.")


class Shelves(BaseModel):
    model: int = Field(description="The version that answered.")
    shelves: list[Shelved] = Field(description="From the top of the page.")
    unknown: list[str] = Field(description="The ids in the request that the model does not know.")
    arm: Arm | None = Field(default=None, description=_ARM)


class EditorsLists(BaseModel):
    block: list[str] = Field(description="The ids of the blocked items.")
    one_edition: list[str] = Field(description="The blocks that leave other editions on offer.")
    pins: dict[str, list[str]] = Field(description="For each item, the items pinned to it.")
    boosts: list[Boost] = Field(description="All boosts, also those whose dates have passed.")
    picked: list[PickedShelf] = Field(description="The shelves that were picked without a file.")
    revision: str = Field(description="Send it with a change, to lose nobody else's change.")


class Erasing(BaseModel):
    customers: int = Field(description="How many customers are being erased.")
    sessions: int = Field(description="How many sessions are being erased.")


class Health(BaseModel):
    status: Literal["ok", "stale"] = Field(
        description="`stale` while there is any problem. Lists are still served."
    )
    model: int = Field(description="The version in use.")
    problems: list[Problem] = Field(default=[], description="Left out if there are none.")


class Refusal(BaseModel):
    detail: str = Field(description="The cause, and the cure.")
    code: str | None = Field(default=None, description="Names the mistake, for a translation.")
    value: str | None = Field(default=None, description="With `code`: the value that was wrong.")


REFUSALS: dict[int | str, dict[str, Any]] = {
    "4XX": {"model": Refusal, "description": "The request cannot be answered as it is."}
}


def refusal(status: int, cause: str, headers: Mapping[str, str] | None = None) -> Json:
    return Json({"detail": encodable(cause)}, status, headers)
