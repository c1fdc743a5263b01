"""What a request may hold, and reading one within the limits."""

import json
from typing import Any, TypeVar

from fastapi import HTTPException, Request
from pydantic import BaseModel, ConfigDict, Field, ValidationError

MAX_JSON_BYTES = 8 * 2**20
MAX_MESSAGE_BYTES = 64 * 2**20
MAX_TEXTS = 10_000
MAX_EXPLAINED_BYTES = 2**18
MAX_TOP = 100

Label = str | bool | int | float


class Body(BaseModel):
    # A misspelt "precision" must not pass for a request without one.
    model_config = ConfigDict(strict=True, extra="forbid", allow_inf_nan=False)


class Predict(Body):
    texts: list[str] = Field(max_length=MAX_TEXTS, fail_fast=True)
    numbers: dict[str, list[float | None]] | None = Field(None, description="The model's numeric columns, by name.")


class Decide(Predict):
    precision: float | dict[str, float] | None = Field(None, description="Abstain enough to be right this often.")
    # Never a string, which the library would take for a path.
    costs: dict[str, dict[str, float]] | None = Field(None, description="{true label: {answer: cost}}")
    top: int | None = Field(None, ge=1, le=MAX_TOP, description="Also list this many of the likeliest labels.")


class Explain(Body):
    text: str
    label: Label | None = Field(None, description="The label to make the case for. The default is the answer.")
    against: Label | None = Field(None, description="The label to set it against. The default is the runner-up.")
    numbers: dict[str, float] | None = None


Shape = TypeVar("Shape", bound=Body)


async def read(request: Request, limit: int) -> bytes:
    """The body, counted as it comes, since a chunked one declares no length."""
    chunks, size, more = [], 0, True
    while more:
        event = await request.receive()
        if event["type"] == "http.disconnect":
            raise HTTPException(400, "The body ended early.")
        chunks.append(event.get("body", b""))
        size, more = size + len(chunks[-1]), event.get("more_body", False)
        if size > limit or (more and int(request.headers.get("content-length", 0)) > limit):
            raise HTTPException(413, f"The body is past this route's limit of {limit:,} bytes.")
    return b"".join(chunks)


def parse(body: bytes, shape: type[Shape]) -> Shape:
    try:
        value = json.loads(body)
    except (ValueError, RecursionError) as error:
        raise HTTPException(400, f"The body is not valid JSON: {error}.") from None
    if not isinstance(value, dict):
        raise HTTPException(422, f'The body must be a JSON object with the key "{next(iter(shape.model_fields))}".')
    try:
        return shape.model_validate(value)
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
    if first["type"] == "too_long":
        raise HTTPException(413, f"{len(value['texts']):,} texts are past the limit of {MAX_TEXTS:,} a request.")
    raise HTTPException(422, f"{'.'.join(map(str, first['loc'])):.100}: {first['msg']}.")


def documented(shape: type[Body] | None) -> dict[str, Any]:
    """The OpenAPI entry for a JSON body of this shape or, with none, for a mail message."""
    content = {"application/json": {"schema": shape.model_json_schema()}} if shape else {"message/rfc822": {}}
    refusals = {"400": "Not JSON", "413": "Past a limit", "422": "A request that this model cannot answer"}
    return {
        "requestBody": {"required": True, "content": content},
        "responses": {status: {"description": reason} for status, reason in refusals.items()},
    }
