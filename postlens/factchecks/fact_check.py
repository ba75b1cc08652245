"""One fact check, in its publisher's own words. They come from outside, and are only ever text."""

from typing import NamedTuple

import regex

DAY = regex.compile(r"\d{4}-\d\d-\d\d")
# As a browser reads an address: what stands before an @ is no part of the host.
HOST = regex.compile(r"(?i)https?://(?:[^/\\?#]*@)?(?:www\.)?([^/\\?#:\s]+)")


class FactCheck(NamedTuple):
    claim: str
    verdict: str = ""
    url: str = ""
    publisher: str = ""
    date: str = ""
    title: str = ""

    @property
    def host(self) -> str:
        return found[1].lower() if (found := HOST.match(self.url)) else ""

    def is_older_than(self, other: "FactCheck") -> bool:
        return bool(DAY.match(self.date) and DAY.match(other.date) and self.date < other.date)

    def merged_with(self, earlier: "FactCheck") -> "FactCheck":
        """Of two versions of one fact check, the newer by date or else this one. The other fills in its gaps."""
        newer, older = (earlier, self) if self.is_older_than(earlier) else (self, earlier)
        return FactCheck(*(new or old for new, old in zip(newer, older, strict=True)))
