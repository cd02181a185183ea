"""Who may call the API: holders of the key, or else only this machine."""

import hashlib
import hmac
import os
import re
from dataclasses import dataclass
from ipaddress import ip_address

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from aste.errors import AsteError

KEY_VARIABLE = "ASTE_API_KEY"
GUARDED = ("/v1/", "/metrics")


def is_loopback(address: str) -> bool:
    return ip_address(address.removeprefix("::ffff:")).is_loopback


def _digest(key: str) -> bytes:
    return hashlib.sha256(key.encode()).digest()


@dataclass(frozen=True)
class Access:
    """Holds only a hash of the key, because Ray stores a deployment's arguments."""

    digest: bytes | None
    no_auth: bool

    @classmethod
    def from_environment(cls, no_auth: bool) -> Access:
        key = os.environ.get(KEY_VARIABLE, "").strip()
        if key and not re.fullmatch(r"[!-~]{16,}", key):
            raise AsteError(
                f"{KEY_VARIABLE} must be at least 16 ASCII characters, without spaces. "
                "Make one with: openssl rand -hex 24"
            )
        if key and no_auth:
            raise AsteError(f"{KEY_VARIABLE} is set, and so is --no-auth. Choose one.")
        return cls(_digest(key) if key else None, no_auth)

    def may_listen_on(self, address: str) -> bool:
        return bool(self.digest) or self.no_auth or is_loopback(address)

    def refusal(self, scope: Scope) -> JSONResponse | None:
        if self.digest:
            scheme, _, key = Headers(scope=scope).get("authorization", "").partition(" ")
            if scheme.lower() != "bearer" or not hmac.compare_digest(_digest(key), self.digest):
                detail = "The API key is missing or wrong. Send it as `Authorization: Bearer KEY`."
                return JSONResponse({"detail": detail}, 401, {"WWW-Authenticate": "Bearer"})
        # A config file, or a Serve that was running already, chooses the address without us.
        elif not self.may_listen_on(scope["server"][0]):
            detail = f"This server has no {KEY_VARIABLE}, so it answers on loopback only."
            return JSONResponse({"detail": detail}, 403)
        return None


class Guard:
    """Middleware, because FastAPI parses a body before it runs a route's dependencies."""

    def __init__(self, app: ASGIApp, access: Access) -> None:
        self.app, self.access = app, access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        path = scope.get("path", "").removeprefix(scope.get("root_path", ""))
        refusal = self.access.refusal(scope) if path.startswith(GUARDED) else None
        await (refusal or self.app)(scope, receive, send)
