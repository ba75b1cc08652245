"""The tables of how often the checks are right."""

from docs.tools.registry import Summary, measured, sentence, table
from postlens.evaluation.warnings import shipped_counts, warnings_table
from postlens.evaluation.wording import markdown_table, short

FACT_CHECK_LABELS = {
    "Honest posts on a checked claim's topic": "Honest posts on the same topic as a checked claim",
    "Checked claims with another name, place or number": "Checked claims with a name, place or number changed",
    "True posts, in 5Pils' claims alone": "True posts, searched in an archive of 5Pils' claims only",
}
SEEN_BEFORE_LABELS = {
    "Recompressed at quality 15": "Recompressed at JPEG quality 15",
    "Unrelated photos that match": "Unrelated photos, not in the index",
    "Unrelated photos with meme text that match": "Unrelated photos with meme text",
    "Sandy files that find another file of their photo": "Hurricane Sandy reposts: match with the same photo",
    "Sandy files that find a file of another photo": "Hurricane Sandy reposts: match with a different photo",
}


@table
def warnings() -> str:
    return markdown_table(warnings_table(shipped_counts()))


@table
def fit_languages() -> str:
    def cells(row: Summary) -> list[str]:
        figures = short(row["threshold"]), f"{row['own_flagged']} of 10", f"{row['swaps_flagged']:.0%}"
        return [f"`{row['language']}`", *figures, "yes" if row["read"] else "no"]

    rows = sorted(measured("fit-thresholds"), key=lambda row: not row["read"])
    header = [
        "Language",
        "Similarity threshold",
        "Texts flagged with their own photo",
        "Texts flagged with an unrelated photo",
        "Supported",
    ]
    return markdown_table([header, *map(cells, rows)])


@table
def seen_before() -> str:
    def cells(row: Summary) -> list[str]:
        name = sentence(row["name"])
        should_match = not (name.startswith(("Unrelated", "Different")) or name.endswith("of another photo"))
        label = SEEN_BEFORE_LABELS.get(name, name.removesuffix(" that are grouped"))
        return [label, "yes" if should_match else "no", f"{row['found']} of {row['of']}"]

    return markdown_table([["Query images", "Should match", "Matched"], *map(cells, measured("seen-before"))])


@table
def fact_checks() -> str:
    def share(row: Summary, key: str) -> str:
        return "" if row[key] is None else f"{row[key]} ({row[key] / row['posts']:.1%})"

    header = [
        "Kind of post",
        "Posts",
        "Correct fact check shown",
        "Correct fact check leads the summary",
        "Shown a wrong fact check and no correct one",
        "Wrong fact check leads the summary",
    ]
    rows = []
    for row in measured("fact-checks"):
        row = row | {"own_leads": row["right"] and row["leads"] - row["leads_with_another"]}
        shares = (share(row, key) for key in ("right", "own_leads", "only_others", "leads_with_another"))
        rows.append([FACT_CHECK_LABELS.get(row["name"], row["name"]), f"{row['posts']}", *shares])
    return markdown_table([header, *rows])
