"""Content Credentials, signed with a made-up certificate."""

import io
from datetime import UTC, datetime, timedelta
from functools import cache

import c2pa
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

SOURCE_TYPES = "http://cv.iptc.org/newscodes/digitalsourcetype/"


def certificate(name, key, issuer, issuer_key, *extensions):
    def named(words):
        return x509.Name([x509.NameAttribute(oid, words) for oid in (NameOID.COMMON_NAME, NameOID.ORGANIZATION_NAME)])

    now = datetime.now(UTC)
    builder = x509.CertificateBuilder(
        named(issuer),
        named(name),
        key.public_key(),
        x509.random_serial_number(),
        now - timedelta(1),
        now + timedelta(1),
    )
    identifiers = (
        x509.SubjectKeyIdentifier.from_public_key(key.public_key()),
        x509.AuthorityKeyIdentifier.from_issuer_public_key(issuer_key.public_key()),
    )
    for extension in *extensions, *identifiers:
        builder = builder.add_extension(extension, critical=isinstance(extension, x509.KeyUsage))
    return builder.sign(issuer_key, hashes.SHA256()).public_bytes(serialization.Encoding.PEM).decode()


@cache
def key_and_certificate():
    root, key = (ec.generate_private_key(ec.SECP256R1()) for _ in range(2))
    uses = x509.KeyUsage(True, *[False] * 8), x509.ExtendedKeyUsage([ExtendedKeyUsageOID.EMAIL_PROTECTION])
    return key, certificate("Made-up Signer", key, "Made-up Root", root, x509.BasicConstraints(False, None), *uses)


def signed(jpeg, source_type="digitalCapture", remote=None, ingredient=None, relationship="parentOf"):
    """With `remote`, the file holds only that address. An `ingredient` is a signed file that went into it."""
    key, chain = key_and_certificate()
    action = {"action": "c2pa.created", "digitalSourceType": SOURCE_TYPES + source_type, "softwareAgent": "Painter"}
    is_edit = ingredient and relationship == "parentOf"
    assertions = [] if is_edit else [{"label": "c2pa.actions", "data": {"actions": [action]}}]
    builder = c2pa.Builder({"claim_generator_info": [{"name": "tests"}], "assertions": assertions})
    if ingredient:
        builder.add_ingredient({"title": "earlier", "relationship": relationship}, "image/jpeg", io.BytesIO(ingredient))
    if is_edit:
        builder.set_intent(c2pa.C2paBuilderIntent.EDIT)
    if remote:
        builder.set_remote_url(remote)
        builder.set_no_embed()
    signer = c2pa.Signer.from_callback(
        lambda data: key.sign(data, ec.ECDSA(hashes.SHA256())), c2pa.C2paSigningAlg.ES256, chain
    )
    builder.sign(signer, "image/jpeg", io.BytesIO(jpeg), out := io.BytesIO())
    return out.getvalue()
