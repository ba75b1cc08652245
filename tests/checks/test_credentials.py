import io

import c2pa
import pytest

from postlens import Detector, Photo, Post, analyse
from postlens.photos.credentials import read_credentials
from tests.made_up import encoded, picture
from tests.signing import signed

JPEG = encoded(picture(0), "JPEG")


def test_an_unknown_signer_is_a_note_and_no_credentials_are_unchecked(finding):
    result = finding("credentials", signed(JPEG))
    assert (result.status, result.leads) == ("note", False)
    assert "Made-up Signer" in result.evidence[0]
    assert finding("credentials", JPEG).status == "unchecked"


def test_a_changed_pixel_is_a_warning(finding):
    data = bytearray(signed(JPEG))
    data[-40] ^= 1
    assert "The file was changed after" in finding("credentials", bytes(data)).text


def test_a_mismatch_that_is_not_of_the_hash_is_not_called_a_change(finding, monkeypatch):
    """As the validator reports the untouched files of some signing cameras."""
    cause = "data hash exclusion does not match the manifest location in the asset"
    read = read_credentials(Photo(signed(JPEG)))._replace(
        failures=["assertion.dataHash.mismatch"], explanations=[cause]
    )
    monkeypatch.setattr("postlens.checks.check.read_credentials", lambda _: read)
    result = finding("credentials", JPEG)
    assert (result.status, result.text) == ("note", "The file has Content Credentials that we could not fully check.")


def test_a_changed_record_is_a_warning(finding):
    result = finding("credentials", signed(JPEG).replace(b"Painter", b"Printer"))
    assert (result.status, "do not match their own signature" in result.text) == ("warning", True)


def test_a_damaged_manifest_costs_no_other_finding(tiny_checkpoints):
    damaged = signed(JPEG).replace(b"cbor", b"junk")
    analysis = analyse(Post("storm", damaged), Detector.from_pretrained(tiny_checkpoints["bsean"]))
    statuses = {finding.check: finding.status for finding in analysis.findings}
    assert (statuses["credentials"], statuses["fit"], statuses["seen_before"]) == ("note", "clear", "clear")
    assert "cannot be read" in next(each.text for each in analysis.findings if each.check == "credentials")
    assert analysis.prediction.p_fake is not None


def test_a_manifest_at_an_address_is_never_fetched(finding, elsewhere):
    remote = signed(JPEG, remote=elsewhere.url)
    both = signed(remote)
    assert "which we do not fetch" in finding("credentials", remote).text
    assert finding("generated", remote).status == "unchecked"
    assert {finding(check, both).status for check in ("credentials", "generated")} == {"note", "clear"}
    assert elsewhere.asked == 0
    with pytest.raises(c2pa.C2paError):  # Left to itself, the library does ask.
        c2pa.Reader("image/jpeg", io.BytesIO(remote))
    assert elsewhere.asked == 1


def test_a_signers_identity_is_never_looked_up(finding, real_data):
    assert "cawg" not in str(finding("credentials", real_data / "provenance" / "cloudscape-ACA-Cr.jpeg").evidence)


def test_of_the_real_files_only_the_tampered_get_a_warning(finding, real_data):
    files = [path for path in (real_data / "provenance").iterdir() if path.suffix != ".csv"]
    statuses = {path.stem: finding("credentials", path).status for path in files}
    assert {name for name in statuses if statuses[name] == "warning"} == {
        "adobe-20220124-E-dat-CA",
        "adobe-20220124-E-sig-CA",
    }
    assert {statuses[name] for name in ("flux-1", "samsung_black_1", "cloudscape-ACA-Cr", "car-es-Ps-Cr")} == {"note"}
