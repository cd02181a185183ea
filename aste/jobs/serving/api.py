"""The routes."""

from importlib.metadata import version
from pathlib import Path
from typing import Any

from fastapi import APIRouter, Depends, FastAPI, HTTPException, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles
from fastapi_offline import FastAPIOffline
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from aste.jobs.serving.access import Access, Guard
from aste.jobs.serving.limits import MAX_BODY_BYTES, BodyLimit
from aste.jobs.serving.metrics import EXTRACT, Measured, Metrics
from aste.jobs.serving.pool import LATER, Pool
from aste.jobs.serving.schemas import Identity, Problem, Results, Reviews

PAGE = Path(__file__).with_name("page")
PAGE_HEADERS = {"Content-Security-Policy": "default-src 'self'; img-src data:"}
MODEL_HEADER = "Aste-Model"
CAUSES_SHOWN = 5
REFUSALS: dict[int | str, dict[str, Any]] = {
    status: {"model": Problem, "description": description}
    for status, description in {
        401: "The server has an API key, and the request does not",
        413: f"The body is over {MAX_BODY_BYTES:,} bytes",
        422: "The body is not as described",
        429: "The server is at capacity; see Retry-After",
        503: "No replica of the model could answer; see Retry-After",
    }.items()
}


def _cause(error: dict[str, Any]) -> str:
    if error["type"] == "json_invalid":
        return f"The body is not JSON. {error['ctx']['error']}: character {error['loc'][1]}."
    if len(error["loc"]) == 1:
        return 'The body must be {"texts": [...]}, sent with Content-Type: application/json.'
    _, field, *indices = error["loc"]
    return field[:40] + "".join(f"[{index}]" for index in indices) + f": {error['msg']}."


async def _invalid(_: Request, error: RequestValidationError) -> JSONResponse:
    """FastAPI's own answer repeats the whole input."""
    return JSONResponse({"detail": " ".join(map(_cause, error.errors()[:CAUSES_SHOWN]))}, 422)


async def _unreadable(_: Request, error: Exception) -> JSONResponse:
    return JSONResponse({"detail": "The body is not JSON in UTF-8, or is nested too deeply."}, 422)


def _routes(pool: Pool, metrics: Metrics, access: Access) -> APIRouter:
    routes = APIRouter()
    # `Guard` checks the key. This shows it in the docs.
    keyed = [Depends(HTTPBearer(auto_error=False))] if access.digest else []

    @routes.post(EXTRACT, response_model=Results, responses=REFUSALS, dependencies=keyed)
    async def extract(reviews: Reviews) -> Response:
        """The triplets of each text. The `Aste-Model` header is the model's fingerprint."""
        answer, fingerprint = await pool.call("extract", reviews.texts)
        if answer is None:
            raise HTTPException(
                500, "The model failed on these texts. Its replica's log says where."
            )
        metrics.texts.inc(len(reviews.texts))
        metrics.triplets.inc(answer.triplets)
        metrics.batch.observe(answer.batch)
        return Response(answer.body, 200, {MODEL_HEADER: fingerprint}, "application/json")

    @routes.get("/v1/model", dependencies=keyed)
    async def model() -> Identity:
        """The model that is being served."""
        return await pool.call("identity")

    @routes.get("/healthz")
    async def health() -> dict[str, str]:
        """Answers while the server runs."""
        return {"status": "ok"}

    @routes.get("/readyz", responses={503: REFUSALS[503]})
    async def readiness() -> dict[str, str]:
        """Answers with 200 while a replica of the model runs."""
        if pool.closed or not await pool.running():
            raise HTTPException(503, "No replica of the model takes requests.", LATER)
        return {"status": "ready"}

    @routes.get("/metrics", response_class=Response, dependencies=keyed)
    async def prometheus() -> Response:
        """Metrics in Prometheus' text format."""
        metrics.replicas.set(await pool.running())
        return Response(metrics.text(), media_type=CONTENT_TYPE_PLAIN_0_0_4)

    @routes.get("/", include_in_schema=False)
    async def page() -> FileResponse:
        return FileResponse(PAGE / "index.html", headers=PAGE_HEADERS)

    return routes


def api(pool: Pool, metrics: Metrics, access: Access) -> FastAPI:
    app = FastAPIOffline(
        title="aste",
        summary="Raw customer reviews in, (aspect, opinion, sentiment) triplets out.",
        version=version("aste"),
        redoc_url=None,
        # What FastAPI records for OpenTelemetry can quote a body.
        telemetry=dict.fromkeys(("tracing", "metrics", "logs", "auto_configure"), False),
        exception_handlers={RequestValidationError: _invalid, 400: _unreadable},
    )
    app.include_router(_routes(pool, metrics, access))
    app.mount("/page", StaticFiles(directory=PAGE))
    # The last is outermost. The limit is here too, for a proxy that was started without it.
    app.add_middleware(BodyLimit)
    app.add_middleware(Guard, access)
    app.add_middleware(Measured, metrics)
    return app
