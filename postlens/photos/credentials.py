"""Reading a file's Content Credentials (C2PA), with no network access."""

import io
import json
from collections.abc import Iterator
from datetime import date
from typing import Any, NamedTuple

from postlens.photos.metadata import one_line, plausible_date
from postlens.post import Photo

# A file can point to any URL for its manifest, certificate revocations or signer's identity. None of them is fetched.
OFFLINE = {
    "verify": {"remote_manifest_fetch": False, "ocsp_fetch": False},
    "core": {"decode_identity_assertions": False, "allowed_network_hosts": []},
}


class Action(NamedTuple):
    source_type: str  # IPTC's word for how the picture, or this change to it, was made
    tool: str
    is_whole: bool  # whether it made the whole picture, or an earlier version of it, and not just a part


class Credentials(NamedTuple):
    signer: str
    signed: date | None
    failures: list[str]  # C2PA's validation codes, for this file's own manifest
    actions: list[Action]
    explanations: list[str]  # the validator's own words for each failure


class UnreadableCredentials(Exception):
    """The file has credentials, but they are damaged, or of a kind that we cannot read."""


def read_credentials(photo: Photo) -> Credentials | None:
    data = photo.read_bytes()
    if b"jumd" not in data:  # Credentials lie in a JUMBF box. Most files have none, and can skip the C2PA parser.
        return None
    import c2pa

    try:
        with (
            c2pa.Context(c2pa.Settings.from_dict(OFFLINE)) as context,
            c2pa.Reader(None, io.BytesIO(data), context=context) as reader,
        ):
            return _credentials(json.loads(reader.json()))
    except (c2pa.C2paError, ValueError, LookupError, TypeError, AttributeError) as error:
        if b"c2pa" not in data:
            return None
        raise UnreadableCredentials from error


def _credentials(store: dict[str, Any]) -> Credentials:
    manifests = store["manifests"]
    active, versions = manifests[store["active_manifest"]], [store["active_manifest"]]
    for label in versions:
        parents = (item for item in manifests[label].get("ingredients", []) if item.get("relationship") == "parentOf")
        versions += [
            item["active_manifest"] for item in parents if item.get("active_manifest") in manifests.keys() - versions
        ]
    signature = active.get("signature_info") or {}
    failures = store["validation_results"]["activeManifest"]["failure"]
    return Credentials(
        signer=one_line(signature.get("issuer") or signature.get("common_name") or ""),
        signed=plausible_date(signature.get("time")),
        failures=[failure["code"] for failure in failures],
        explanations=[one_line(failure.get("explanation") or "") for failure in failures],
        actions=[action for label, manifest in manifests.items() for action in _actions(manifest, label in versions)],
    )


def _actions(manifest: dict[str, Any], is_version: bool) -> Iterator[Action]:
    maker = next(iter(manifest.get("claim_generator_info") or []), manifest.get("claim_generator"))
    for assertion in manifest.get("assertions", []):
        if assertion["label"].startswith("c2pa.actions"):
            for action in [*assertion["data"].get("actions", []), *assertion["data"].get("templates", [])]:
                tool = action.get("softwareAgent") or maker or ""
                name = tool.get("name", "") if isinstance(tool, dict) else tool
                is_whole = is_version and action.get("action") == "c2pa.created"
                yield Action(str(action.get("digitalSourceType", "")), one_line(str(name)), is_whole)
