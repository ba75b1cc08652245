"""The client for downloads from others' servers: it trusts the system's certificates, and waits when asked to."""

import logging
import math
import os
import ssl
from email.utils import mktime_tz, parsedate_tz
from time import sleep, time
from typing import Any

import httpx
import truststore

from postlens.errors import PostlensError

log = logging.getLogger(__name__)
PAUSES = (5, 20, 60)  # seconds before each further try, where the server names none
LONGEST_PAUSE = 60


class PatientClient(httpx.Client):
    def __init__(self, headers: dict[str, str]) -> None:
        # A school's proxy signs with a certificate that only the system knows. httpx itself honours SSL_CERT_FILE.
        verify = True if os.environ.get("SSL_CERT_FILE") else truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        super().__init__(headers=headers, verify=verify, follow_redirects=True, timeout=60)

    def send(self, request: httpx.Request, **options: Any) -> httpx.Response:
        host, pauses = request.url.host, list(PAUSES)
        while _asks_to_wait(response := self._send_once(request, **options)):
            response.close()
            if not pauses:
                raise PostlensError(f"{host} is still too busy after {len(PAUSES) + 1} tries; try again later.")
            seconds = _seconds_in(response.headers.get("Retry-After", ""), default=pauses.pop(0))
            if seconds > LONGEST_PAUSE:
                raise PostlensError(f"{host} asks for a wait of {math.ceil(seconds / 60):,} minutes; try again then.")
            log.info("Waiting %d s, since %s is busy.", seconds, host)
            sleep(seconds)
        return response

    def _send_once(self, request: httpx.Request, **options: Any) -> httpx.Response:
        try:
            return super().send(request, **options)
        except httpx.ConnectError as error:
            if not _is_about_a_certificate(error):
                raise
            raise PostlensError(
                f"This computer does not trust the certificate of {request.url.host}; "
                "behind a proxy, add the proxy's certificate to the system's."
            ) from error


def _asks_to_wait(response: httpx.Response) -> bool:
    is_down_for_a_while = response.status_code == httpx.codes.SERVICE_UNAVAILABLE and "Retry-After" in response.headers
    return is_down_for_a_while or response.status_code == httpx.codes.TOO_MANY_REQUESTS


def _seconds_in(retry_after: str, default: int) -> int:
    """The header holds seconds or a date."""
    try:
        date = parsedate_tz(retry_after)
        return max(0, math.ceil(mktime_tz(date) - time() if date else float(retry_after)))
    except (ValueError, OverflowError):
        return default


def _is_about_a_certificate(error: BaseException | None) -> bool:
    while error and not isinstance(error, ssl.SSLCertVerificationError):
        error = error.__cause__ or error.__context__
    return error is not None
