"""The routes. Each reads its own body, because FastAPI's reading has no size limit and costs more than a prediction."""

import asyncio
import json
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from importlib.resources import files
from typing import Any

from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.responses import HTMLResponse
from pydantic import BaseModel

import textodds
from textodds.classifier.summary import describe
from textodds.errors import InputError
from textodds.explanation import Explanation, explain
from textodds.serve import bodies
from textodds.serve.batching import Batcher
from textodds.serve.bodies import Label, documented, parse, read
from textodds.serve.served import ModelFile

# A body this small takes less time to answer than to hand to a thread. A larger one would hold up other callers.
_SMALL_BODY_BYTES = 8192
_PAGE_POLICY = (
    "default-src 'none'; connect-src 'self'; img-src data:; script-src 'unsafe-inline'; style-src 'unsafe-inline'"
)


class Prediction(BaseModel):
    label: Label | list[Label]
    probability: float | list[float]


class Decision(BaseModel):
    label: Label | list[Label] | None
    probability: float | list[float]
    reason: str
    expected_cost: float | None
    top: list[tuple[Label, float]] | None


class Predictions(BaseModel):
    predictions: list[Prediction]


class Decisions(BaseModel):
    decisions: list[Decision]


class _Service(FastAPI):
    """Takes /predict straight to its handler: FastAPI's layers cost more than a prediction does."""

    predict: Callable[[Request], Awaitable[Response]]

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        if scope.get("path") != "/predict" or scope.get("method") != "POST":
            return await super().__call__(scope, receive, send)
        request = Request(scope, receive)
        try:
            response = await self.predict(request)
        except (HTTPException, InputError) as error:
            response = _refusal(request, error)
        return await response(scope, receive, send)


def create_app(file: ModelFile) -> FastAPI:
    @asynccontextmanager
    async def watching(_: FastAPI) -> AsyncIterator[None]:
        watcher = asyncio.create_task(file.watch())
        yield
        watcher.cancel()

    # The usual /docs page loads its scripts from another site.
    app = _Service(title="textodds", version=textodds.__version__, lifespan=watching, docs_url=None, redoc_url=None)
    for kind in (HTTPException, InputError):
        app.add_exception_handler(kind, _refusal)
    batcher = Batcher(lambda texts: file.current.predict(texts))
    html = files(__package__).joinpath("page.html").read_bytes()

    @app.post("/predict", response_model=Predictions, openapi_extra=documented(bodies.Predict))
    async def predict(request: Request) -> Response:
        """Each text's label and its probability."""
        body = await read(request, bodies.MAX_JSON_BYTES)
        asked, served = parse(body, bodies.Predict), file.current
        if len(body) <= _SMALL_BODY_BYTES and asked.numbers is None and served.is_fast:
            return _json({"predictions": await batcher.submit(asked.texts)})
        return _json({"predictions": await asyncio.to_thread(served.predict, asked.texts, asked.numbers)})

    app.predict = predict

    @app.post("/decide", response_model=Decisions, openapi_extra=documented(bodies.Decide))
    async def decide(request: Request) -> Response:
        """Each text's answer under costs or a precision target. The label is null where the model abstains."""
        asked, served = parse(await read(request, bodies.MAX_JSON_BYTES), bodies.Decide), file.current

        def answer() -> Response:
            policy = served.model.policy(asked.costs, asked.precision, asked.top)
            return _json({"decisions": [one._asdict() for one in served.decide(asked.texts, asked.numbers, policy)]})

        return await asyncio.to_thread(answer)

    @app.post("/explain", response_model=Explanation, openapi_extra=documented(bodies.Explain))
    async def explain_text(request: Request) -> Response:
        """Why a text gets its label. `start` and `end` count Unicode code points."""
        asked, model = parse(await read(request, bodies.MAX_EXPLAINED_BYTES), bodies.Explain), file.current.model
        return await asyncio.to_thread(
            lambda: _json(explain(model, asked.text, asked.label, asked.against, asked.numbers).to_dict())
        )

    @app.post("/filter", response_class=_Mail, openapi_extra=documented(None))
    async def filter_mail(request: Request) -> Response:
        """The mail message in the body, byte for byte, with the header X-Textodds added."""
        message = await read(request, bodies.MAX_MESSAGE_BYTES)
        if not (mail_filter := file.current.mail_filter):
            raise InputError("This model has no label for spam. Start the service with --spam-label.")
        if not message:
            raise InputError("The body is empty. Send the message as it is, as in curl --data-binary @message.eml.")
        return _Mail(
            await asyncio.to_thread(mail_filter.stamped, message), headers={"X-Content-Type-Options": "nosniff"}
        )

    @app.get("/health")
    async def health() -> Response:
        """Answers once the model is warm."""
        return _json({"status": "ok"})

    @app.get("/info")
    def info() -> Response:
        """The model in service, how many have been loaded, and why the file was refused, if it was."""
        return _json({"loads": file.loads, "refusal": file.refusal} | describe(file.current.model))

    @app.get("/", include_in_schema=False)
    async def page() -> Response:
        return HTMLResponse(html, headers={"Content-Security-Policy": _PAGE_POLICY})

    return app


class _Mail(Response):
    media_type = "message/rfc822"


def _refusal(_: Request, error: Exception) -> Response:
    status, detail = (error.status_code, error.detail) if isinstance(error, HTTPException) else (422, str(error))
    return _json({"detail": detail}, status)


def _json(value: Any, status: int = 200) -> Response:
    return Response(json.dumps(value), status, media_type="application/json")
