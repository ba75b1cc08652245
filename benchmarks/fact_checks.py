"""How often a post gets its fact check, and how often an ordinary post gets any.

From the root of a clone: .venv/bin/python -m benchmarks.fact_checks DATA [--tuning] [--json]
DATA holds factchecks, fakeddit, fakeddit_more, pheme_news, mediaeval2016 and weibo_mfan. All 13,000 claims go into
one archive, in the cache folder. --tuning takes the posts that the rule was set on, and fits its weights again.
"""

import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import regex
import yaml
from sklearn.linear_model import LogisticRegression
from tqdm import tqdm

from postlens.checks.fact_checks import matching
from postlens.checks.fact_checks.archive import Archive, FactCheck
from postlens.checks.fact_checks.sources import read_fact_checks
from postlens.checks.fact_checks.words import plain
from postlens.data import mediaeval
from postlens.data.rows import read_rows
from postlens.files import cache_folder

from .reporting import print_rows

CHECKTHAT = "checkthat2020/verified_claims.docs.tsv"
TWEETS, ORDINARY = "CheckThat! tweets", "True posts of"
FITTED_ON = (TWEETS, ORDINARY, "Captions", "Claims retold", "Headlines")
FALSE_ALARMS = 0.015


class Query(NamedTuple):
    text: str
    claims: tuple[str, ...] = ()  # those that are right for it

    def is_about(self, check: FactCheck) -> bool:
        """The archive has some claims twice, with other punctuation."""
        return _letters(check.claim) in map(_letters, self.claims)


def claims_by_file(data: Path) -> dict[str, list[FactCheck]]:
    rows = read_rows(data / "factchecks" / CHECKTHAT, ["vclaim"])
    tables = {name: read_fact_checks(data / "factchecks" / name) for name in ("5pils.csv", "factck_br.csv")}
    return {CHECKTHAT: [FactCheck(row.cells["vclaim"], title=row.cells["title"]) for row in rows], **tables}


def queries(data: Path, claims: dict[str, list[FactCheck]], tuning: bool) -> Iterator[tuple[str, list[Query]]]:
    half = slice(not tuning, None, 2)
    folder, right = data / "factchecks" / "checkthat2020" / ("train" if tuning else "dev"), defaultdict(list)
    for tweet, _, claim, _ in map(str.split, (folder / "tweet-vclaim-pairs.qrels").read_text("utf-8").splitlines()):
        right[tweet].append(claims[CHECKTHAT][int(claim)].claim)
    tweets = _table(folder / "tweets.queries.tsv", "tweet_content")
    yield TWEETS, [Query(row["tweet_content"], tuple(right[row[""]])) for row in tweets]

    written = yaml.safe_load(Path(__file__).with_name("claim_posts.yaml").read_bytes())
    for name, kind in (
        ("Captions of photos", "captions"),
        ("Posts in another language than the claim", "other_language"),
        ("Claims retold at length", "retold"),
    ):
        posts = [(text, claims[file][row]) for file, texts in written[kind].items() for row, text in texts.items()]
        yield name, [Query(text, (check.claim,)) for text, check in posts[half]]
    headlines = claims["5pils.csv"][0 if tuning else 4 :: 8]
    yield "Headlines of 5Pils' fact checks", [Query(_headline(check.url), (check.claim,)) for check in headlines]

    yield "Honest posts on a checked claim's topic", [Query(text) for text in written["same_topic"][half]]
    yield "Checked claims with another name, place or number", [Query(text) for text in written["other_details"][half]]

    splits = ["train"] if tuning else ["validate", "test_public"]
    reddit = [row for split in splits for row in _table(data / "fakeddit" / f"multimodal_{split}.tsv", "clean_title")]
    news = {
        plain(each.text)[:30]: each.text for each in mediaeval.tweets(data / "mediaeval2016") if each.label == "real"
    }
    weibo = [row for row in _table(data / "weibo_mfan" / "posts.csv", "text") if (row["split"] == "train") == tuning]
    ordinary = {
        "Fakeddit": [row["clean_title"] for row in reddit if row["2_way_label"] == "1"],
        "PHEME": [row["text"] for row in _table(data / "pheme_news" / "posts.csv", "text")][half],
        "MediaEval": list(news.values())[half][::6],
        "Weibo": [row["text"] for row in weibo if row["label"] == "real"][:250],
    }
    yield from ((f"{ORDINARY} {name}", [Query(text) for text in texts]) for name, texts in ordinary.items())


def counts(name: str, asked: Sequence[Query], archive: Archive) -> dict[str, Any]:
    shown = [matching.matches([query.text], [archive]) for query in tqdm(asked, name, leave=False)]
    right = [[query.is_about(each.check) for each in found] for query, found in zip(asked, shown, strict=True)]
    leads = zip(asked, map(matching.leading, shown), strict=True)
    leading = [query.is_about(lead.check) for query, lead in leads if lead]
    return {
        "name": name,
        "posts": len(asked),
        "right": sum(map(any, right)) if asked[0].claims else None,
        "only_others": sum(bool(hits) and not any(hits) for hits in right),
        "leads": len(leading),
        "leads_with_another": leading.count(False),
    }


def fit(sets: dict[str, list[Query]], archive: Archive) -> None:
    """On the posts that make a claim of the archive in its own language, and on the ordinary ones."""
    asked = [query for name, each in sets.items() if name.startswith(FITTED_ON) for query in each]
    found = [matching.reranked(matching.shortlist([query.text], [archive])) for query in tqdm(asked, "Fitting")]
    features = [np.reshape([each.features for each in some], (-1, len(matching.WEIGHTS))) for some in found]
    right = [query.is_about(each.check) for query, some in zip(asked, found, strict=True) for each in some]
    weights = LogisticRegression(C=100, max_iter=1000).fit(np.concatenate(features), right).coef_[0]
    best = [(each @ weights).max(initial=0) for query, each in zip(asked, features, strict=True) if not query.claims]
    print(f"Weights {weights.round(2)}, offset {-np.quantile(best, 1 - FALSE_ALARMS):.2f}", file=sys.stderr)


def _table(path: Path, column: str) -> list[dict[str, str]]:
    return [row.cells for row in read_rows(path, [column])]


def _headline(url: str) -> str:
    """The fact-checker's own words for the story, as its address has them, less the rating."""
    words = regex.sub(r"-[0-9a-f]{10,12}$", "", url.rstrip("/").rpartition("/")[2]).replace("-", " ")
    return regex.sub("^(?:partly false|false|altered|fake|hoax) ", "", words)


def _letters(claim: str) -> str:
    return regex.sub(r"\W", "", claim.lower())


if __name__ == "__main__":
    data, tuning = Path(sys.argv[1]), "--tuning" in sys.argv
    claims, archive = claims_by_file(data), Archive.create(cache_folder() / "benchmark-factchecks")
    archive.add(check for checks in claims.values() for check in checks)
    sets = dict(queries(data, claims, tuning))
    if tuning:
        fit(sets, archive)
    line = "{name}: of {posts}, {right} get their check and {only_others} only others; "
    line += "{leads} lead the summary, {leads_with_another} with another check"
    small = Archive.create(cache_folder() / "benchmark-factchecks-5pils")
    small.add(claims["5pils.csv"])
    ordinary = [query for name, asked in sets.items() if name.startswith(ORDINARY) for query in asked][::2]
    runs = [
        *((name, asked, archive) for name, asked in sets.items()),
        ("True posts, in 5Pils' claims alone", ordinary, small),
    ]
    print_rows((counts(*run) for run in runs), line.format)
