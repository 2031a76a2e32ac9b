"""What the service answers. The models describe the answers in OpenAPI."""

import json
from collections.abc import Mapping
from typing import Any, Literal

from pydantic import BaseModel, Field
from starlette.responses import JSONResponse

from ...recommend import Hit


class Json(JSONResponse):
    def render(self, content: Any) -> bytes:
        # An id that is echoed back may hold half of a surrogate pair.
        return json.dumps(content, ensure_ascii=False, allow_nan=False).encode(errors="replace")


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
    return Json({"detail": cause}, status, headers)
