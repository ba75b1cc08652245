import ssl
import sys
import threading
import time
from datetime import UTC, datetime, timedelta
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, HTTPServer
from ipaddress import ip_address

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from postlens import PostlensError
from postlens.data import fetch
from postlens.data.fetch import RetryingClient


class Busy(BaseHTTPRequestHandler):
    def do_GET(self):
        status, retry_after = self.server.refusals.pop(0) if self.server.refusals else (200, None)
        self.send_response(status)
        if retry_after:
            self.send_header("Retry-After", retry_after)
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    with HTTPServer(("127.0.0.1", 0), Busy) as server:
        server.refusals, server.waits = [], []
        monkeypatch.setattr(fetch, "sleep", server.waits.append)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def status_of(server, scheme="http"):
    with RetryingClient({}) as client:
        return client.get(f"{scheme}://127.0.0.1:{server.server_port}").status_code


@pytest.mark.parametrize(
    ("refusals", "waits"),
    [
        ([(429, "60"), (503, "7")], [60, 7]),
        ([(429, None), (429, "soon"), (429, "inf")], [5, 20, 60]),
        ([(429, "Mon, 01 Jan 2001 00:00:00 GMT"), (429, "-3")], [0, 0]),
    ],
)
def test_the_client_waits_as_long_as_it_is_asked_to_or_else_longer_each_time(server, refusals, waits):
    server.refusals = refusals
    assert (status_of(server), server.waits) == (200, waits)


def test_a_wait_may_be_given_as_a_date(server):
    server.refusals = [(429, formatdate(time.time() + 40, usegmt=True))]
    assert (status_of(server), server.waits) == (200, [pytest.approx(40, abs=5)])


def test_a_long_wait_is_left_to_the_user(server):
    server.refusals = [(429, "3600")]
    with pytest.raises(PostlensError, match="a wait of 60 minutes"):
        status_of(server)
    assert server.waits == []


def test_a_server_that_stays_busy_is_given_up_on(server):
    server.refusals = [(429, "1")] * 9
    with pytest.raises(PostlensError, match="too busy after 4 tries"):
        status_of(server)
    assert (server.waits, len(server.refusals)) == ([1, 1, 1], 5)


@pytest.fixture
def certificate(server, tmp_path, monkeypatch):
    """The server now speaks TLS, with this certificate that nobody trusts."""
    key, name, now = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=a"), datetime.now(UTC)
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(1))
    builder = builder.add_extension(x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))]), False)
    private = key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
    (path := tmp_path / "a.pem").write_bytes(builder.sign(key, hashes.SHA256()).public_bytes(Encoding.PEM) + private)
    (context := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)).load_cert_chain(path)
    server.get_request = lambda: (context.wrap_socket(server.socket.accept()[0], server_side=True), ("127.0.0.1", 0))
    for variable in "SSL_CERT_FILE", "SSL_CERT_DIR":
        monkeypatch.delenv(variable, raising=False)
    return path


def test_a_strange_certificate_gets_a_sentence_until_ssl_cert_file_names_it(server, certificate, monkeypatch):
    with pytest.raises(PostlensError, match="does not trust the certificate"):
        status_of(server, "https")
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    assert status_of(server, "https") == 200


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux keeps the system's certificates where OpenSSL looks")
def test_a_certificate_that_only_the_system_knows_is_trusted(server, certificate, monkeypatch):
    monkeypatch.setattr(ssl, "get_default_verify_paths", lambda: ssl.DefaultVerifyPaths(certificate, *[None] * 5))
    monkeypatch.setattr(
        ssl.SSLContext, "set_default_verify_paths", lambda self: self.load_verify_locations(certificate)
    )
    assert status_of(server, "https") == 200
