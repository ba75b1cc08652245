"""The credentials check: are the file's Content Credentials (C2PA) intact?"""

import regex

from postlens.checks.check import Check, Context, Finding, Link, Step
from postlens.checks.date_words import in_words

# Only these codes show tampering. Untouched files from major vendors get other codes, about their certificates.
RECORD_MISMATCH = regex.compile(r"(?:claimSignature|assertion\.hashedURI)\.mismatch")
# The validator gives this code to untouched files too, when it cannot tell which bytes to hash.
HASH_MISMATCH = regex.compile(r"assertion\.\w+Hash\.mismatch")
HASHES_DIFFER = regex.compile(r"(?i)hashes do not match|hash mismatch")  # so its explanation must match this too
CERTIFICATE_FAILURE = regex.compile(r"(?:signingCredential|timeStamp|cawg)\..*|claimSignature\.outsideValidity")
PICTURE_CHANGED = "The file was changed after its Content Credentials were signed."
RECORD_CHANGED = "The file's Content Credentials do not match their own signature."
INSPECT = Link("Content Credentials' inspector", "https://contentcredentials.org/verify")


class CredentialsCheck(Check):
    name, title = "credentials", "Credentials"
    question = "Are its Content Credentials, a signed record of how it was made, intact?"
    strength = 60

    def run(self, context: Context) -> Finding:
        if context.has_unreadable_credentials:
            return self.note("The file has Content Credentials, but they cannot be read.")
        if not (credentials := context.credentials):
            if context.has_remote_credentials:
                return self.unchecked("The file points to Content Credentials elsewhere, which we do not fetch.")
            return self.unchecked("The file has no Content Credentials, like most photos.")

        when = f" on {in_words(credentials.signed)}" if credentials.signed else ""
        signed = f"They say that they were signed by “{credentials.signer or 'an unnamed signer'}”{when}."
        codes = f"The validator reports: {', '.join(dict.fromkeys(credentials.failures)) or 'no fault'}."
        is_picture_changed = any(
            HASH_MISMATCH.fullmatch(code) and HASHES_DIFFER.search(explanation)
            for code, explanation in zip(credentials.failures, credentials.explanations, strict=True)
        )
        if is_picture_changed or any(map(RECORD_MISMATCH.fullmatch, credentials.failures)):
            return self.warning(
                PICTURE_CHANGED if is_picture_changed else RECORD_CHANGED,
                signed,
                codes,
                "A program that saves a file again can cause this too.",
                step=Step("Look at the file's signed history, and ask for the original.", (INSPECT,)),
            )
        if not all(map(CERTIFICATE_FAILURE.fullmatch, credentials.failures)):
            return self.note(
                "The file has Content Credentials that we could not fully check.",
                signed,
                codes,
                f"In its words: {'; '.join(filter(None, credentials.explanations))}.",
                "Untouched files from some cameras get this too.",
            )
        is_expired = "signingCredential.expired" in credentials.failures
        doubt = "the signer's certificate has expired" if is_expired else "we cannot confirm who signed them"
        return self.note(
            f"The file matches its Content Credentials, but {doubt}.",
            signed,
            codes,
            "An unknown or expired certificate is no sign of tampering. Credentials say nothing of the post's text.",
        )
