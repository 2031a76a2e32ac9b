"""What the service answers. The models describe the answers in OpenAPI."""

from collections.abc import Mapping
from typing import Any, Literal

from pydantic import BaseModel, Field
from pydantic_core import to_json
from starlette.responses import JSONResponse

from ...recommend import Hit


class Json(JSONResponse):
    def render(self, content: Any) -> bytes:
        return to_json(content, inf_nan_mode="null")


def encodable(text: str) -> str:
    """What a client sent may hold half of a surrogate pair, which cannot be echoed back."""
    return text.encode(errors="replace").decode()


class Listing(BaseModel):
    model: int = Field(description="The version that answered.")
    items: list[Hit] = Field(description="Best first.")
    unknown: list[str] = Field(description="The ids in the request that the model does not know.")


class Health(BaseModel):
    status: Literal["ok", "stale"] = Field(
        description="`stale` while the folder's current version cannot be used. The log says why."
    )
    model: int = Field(description="The version in use.")


class Refusal(BaseModel):
    detail: str = Field(description="The cause, and the cure.")


REFUSALS: dict[int | str, dict[str, Any]] = {
    "4XX": {"model": Refusal, "description": "The request cannot be answered as it is."}
}


def refusal(status: int, cause: str, headers: Mapping[str, str] | None = None) -> Json:
    return Json({"detail": encodable(cause)}, status, headers)
