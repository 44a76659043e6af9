"""The one ASGI app: OTLP, the API and the dashboard."""

import logging
from importlib.metadata import version

from clickhouse_connect.driver.exceptions import ClickHouseError
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, RedirectResponse
from fastapi_offline import FastAPIOffline
from starlette.types import ASGIApp

from jurat.errors import JuratError, MissingError, StaleError, UsageError
from jurat.recording import encodable
from jurat_collector.otlp.http_receiver import HttpReceiver
from jurat_server.guard import LoopbackGuard
from jurat_server.routes import agents, analysis, eval_runs, reads, review, suites, upkeep
from jurat_server.service import Service
from jurat_server.settings import Serving

logger = logging.getLogger(__name__)

_STATUSES = {MissingError: 404, StaleError: 409, UsageError: 400}
_DESCRIPTION = "Send OTLP, as protobuf or JSON, to `POST /v1/traces` and `POST /v1/logs`."


def create_app(service: Service, serving: Serving, url: str) -> ASGIApp:
    dashboard = None
    if serving.dashboard:
        # Streamlit is slow to import, and a command's short-lived server has no pages.
        from jurat_dashboard.app import create_dashboard

        dashboard = create_dashboard(url, serving.notice)
    app: FastAPI = FastAPIOffline(
        title="Jurat",
        version=version("jurat"),
        description=_DESCRIPTION,
        redoc_url=None,
        lifespan=dashboard.lifespan() if dashboard else None,
        swagger_ui_parameters={"validatorUrl": None},
        # Otherwise FastAPI would trace its own requests, and might send them back here.
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.include_router(reads.router(service), prefix="/api/v1", tags=["Read"])
    app.include_router(analysis.router(service), prefix="/api/v1", tags=["Read"])
    app.include_router(review.router(service), prefix="/api/v1", tags=["Judge"])
    app.include_router(agents.router(service), prefix="/api/v1", tags=["Agents"])
    app.include_router(suites.router(service), prefix="/api/v1", tags=["Evals"])
    app.include_router(eval_runs.router(service), prefix="/api/v1", tags=["Evals"])
    app.include_router(upkeep.router(service), prefix="/api/v1", tags=["Upkeep"])

    @app.get("/healthz", tags=["Upkeep"])
    def health() -> JSONResponse:
        """200 while spans can be taken."""
        healthy = service.collector.intake.can_store()
        return JSONResponse({"ok": healthy}, 200 if healthy else 503)

    @app.exception_handler(RequestValidationError)
    def bad_parameter(request: Request, error: RequestValidationError) -> JSONResponse:
        flaws = [f"{flaw['loc'][:2][-1]}: {flaw['msg']}" for flaw in error.errors()]
        return JSONResponse({"detail": "; ".join(flaws)}, 422)

    @app.exception_handler(JuratError)
    def known_failure(request: Request, error: JuratError) -> JSONResponse:
        statuses = (status for kind, status in _STATUSES.items() if isinstance(error, kind))
        return JSONResponse({"detail": encodable(str(error))}, next(statuses, 503))

    @app.exception_handler(ClickHouseError)
    def store_failure(request: Request, error: ClickHouseError) -> JSONResponse:
        logger.error("A query for %s failed: %s", request.url.path, error)
        return JSONResponse({"detail": "The store could not answer: see the server's log."}, 503)

    if dashboard:
        app.mount("/ui", dashboard)

        @app.get("/", include_in_schema=False)
        async def home() -> RedirectResponse:
            return RedirectResponse("/ui/")

    return LoopbackGuard(HttpReceiver(app, service.collector.intake))
