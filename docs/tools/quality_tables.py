"""The tables of how well the detectors, explanations and checks do, and on what data."""

from collections.abc import Callable
from functools import cache

import numpy as np
import pandas as pd

from docs.tools.registry import Summary, all_measured, by_source, measured, sentence, table
from postlens.detectors.checkpoint import DEFAULT, Checkpoint, shipped_names
from postlens.detectors.registry import model_class
from postlens.evaluation.metrics import auc, is_fake, summarise
from postlens.evaluation.warnings import shipped_counts, warnings_table
from postlens.evaluation.wording import markdown_table, parts_by_source, ranged, short
from postlens.experiments.reported import reported
from postlens.experiments.results import read_results, runs_of, shipped_results, studies
from postlens.explain.faithfulness import PARTS
from postlens.render.papers.charts import ladder_table
from postlens.render.papers.tables import joint_tables, mean_and_std, single_set_tables
from postlens.render.table import tables_markdown


@cache
def summaries(name: str, split: str) -> dict[str, Summary]:
    """By data set, as `postlens evaluate` gives them."""
    checkpoint = Checkpoint.open(name)
    scored = checkpoint.predictions[checkpoint.predictions.split == split]
    return {source: summarise(part) for source, part in parts_by_source(checkpoint, scored).items()}


def by_checkpoint(names: list[str], split: str, columns: dict[str, Callable[[Summary], str]]) -> str:
    rows = [
        [f"`{name}`", f"{summary['posts']:,} of {source}", *(cell(summary) for cell in columns.values())]
        for name in names
        for source, summary in summaries(name, split).items()
    ]
    return markdown_table([["Checkpoint", "Posts", *columns], *rows])


def percents(shares: dict[str, float], *verdicts: str) -> str:
    return " / ".join(f"{shares[verdict]:.0%}" for verdict in verdicts)


@table
def headline() -> str:
    results, rows = read_results(), []
    for data in summaries(DEFAULT, "test") | summaries("bsean-weibo", "test"):
        always = short(runs_of(results, data, "larger-class")[0]["accuracy"])
        for row in "bsean", "mfffnd":
            seeds = pd.DataFrame(runs_of(results, data, row))
            ours = mean_and_std(seeds, "raw_accuracy")
            rows.append([data, model_class(row).title, str(len(seeds)), ours, always, reported(data, row)])
        if plus := summaries(DEFAULT, "test").get(data):
            rows.append([data, "BSEAN+", "1", short(plus["uncalibrated"]["accuracy"]), always, ""])
    return markdown_table([["Test split of", "Model", "Seeds", "Accuracy", "Always one answer", "Reported"], *rows])


@table
def papers_on_test() -> str:
    columns = {
        "Accuracy": lambda each: ranged(each["uncalibrated"], "accuracy"),
        "AUC": lambda each: ranged(each, "auc"),
        "ECE": lambda each: short(each["uncalibrated"]["ece"]),
        "Accuracy, calibrated": lambda each: short(each["accuracy"]),
        "ECE, calibrated": lambda each: short(each["ece"]),
        "Accuracy per photo": lambda each: ranged(each["uncalibrated"]["per_photo"], "accuracy"),
        "AUC per photo": lambda each: short(each["per_photo"]["auc"]),
        "Probe's AUC per photo": lambda each: short(each["probe"]["per_photo"]["auc"]),
    }
    return by_checkpoint(shipped_names()[1:], "test", columns)


@table
def ladder() -> str:
    [study] = (each for each in studies(shipped_results(), read_results()) if "ladder-validation" in each.runs)
    return markdown_table(ladder_table(study).rows)


@table
def papers_on_validation() -> str:
    columns = {
        "Accuracy per photo": lambda each: short(each["per_photo"]["accuracy"]),
        "Probe's accuracy": lambda each: short(each["probe"]["per_photo"]["accuracy"]),
        "AUC per photo": lambda each: ranged(each["per_photo"], "auc"),
        "Probe's AUC": lambda each: short(each["probe"]["per_photo"]["auc"]),
        "Accuracy per post": lambda each: short(each["accuracy"]),
    }
    return by_checkpoint(shipped_names()[1:], "validation", columns)


@table
def default_on_test() -> str:
    def accuracy_and_auc(figures: Summary) -> str:
        return f"{short(figures['accuracy'])} / {short(figures['auc'])}"

    rows = {
        "Accuracy / AUC, every post": accuracy_and_auc,
        "The same for a linear probe on its input": lambda each: accuracy_and_auc(each["probe"]),
        "Accuracy / AUC, each photo counting once": lambda each: accuracy_and_auc(each["per_photo"]),
        "Posts on which it gives a verdict": lambda each: f"{each['answered']:.0%}",
        "Accuracy on those": lambda each: short(each["accuracy_when_answered"]),
        "ECE, every post / each photo once": lambda each: f"{short(each['ece'])} / {short(each['per_photo']['ece'])}",
        "Real posts called fake / called real": lambda each: percents(each["verdicts"]["real"], "fake", "real"),
        "Fake posts called fake / called real": lambda each: percents(each["verdicts"]["fake"], "fake", "real"),
    }
    return by_source(summaries(DEFAULT, "test"), rows)


@table
def grounding() -> str:
    rows = [
        [row["name"], short(row["value"]), str(row["of"]), sentence(row["against"] or " ")]
        for row in measured("grounding")
    ]
    return markdown_table([["What", "Figure", "Of", "To compare"], *rows])


@table
def stress() -> str:
    def mean(key: str, form: Callable[[float], str], *photos: str) -> Callable[[Summary], str]:
        def cell(result: Summary) -> str:
            means = result["real_posts"]
            return " / ".join(form(means[each][key]) for each in photos) if means.keys() >= set(photos) else "n/a"

        return cell

    def moved(*changes: str) -> Callable[[Summary], str]:
        return lambda result: f"{max(result['moved'][change] for change in changes):.1%}"

    share = "{:.1%}".format
    rows = {
        "Real posts called real, with their own photo": mean("called_real", share, "own"),
        "With another post's photo": mean("called_real", share, "swapped"),
        "With a photo of another event": mean("called_real", share, "other_event"),
        "AUC of deviation for another post's photo": mean("deviation_auc", short, "swapped"),
        "For a photo of another event": mean("deviation_auc", short, "other_event"),
        "Mean text gate, own photo / another's": mean("gate_text", short, "own", "swapped"),
        "Mean image gate, own photo / another's": mean("gate_image", short, "own", "swapped"),
        "Posts that move by over .1 when the photo is halved and saved at JPEG quality 70": moved("halved"),
        "Under upper case, other punctuation or a trailing link": moved("upper_case", "punctuation", "link"),
    }
    return by_source(measured("stress"), rows)


@table
def verite() -> str:
    result = measured("verite")
    rows = [
        [kind.capitalize(), str(each["posts"]), *(f"{share:.0%}" for share in each["verdicts"].values())]
        for kind, each in result["per_event"].items()
    ]
    verdicts = markdown_table([["Kind", "Posts", "Called real", "Unsure", "Called fake"], *rows])
    return f"{verdicts}\n\nIts AUC is {ranged(result, 'auc')}."


@table
def true_news() -> str:
    [pheme] = (each for source, each in summaries(DEFAULT, "validation").items() if source.startswith("PHEME"))
    shares = {
        "MediaEval's test events": summaries(DEFAULT, "test")["MediaEval 2016"]["verdicts"]["real"],
        "VERITE, a source that it never saw": measured("verite")["per_event"]["true"]["verdicts"],
        "PHEME's validation event, an air crash": pheme["verdicts"]["real"],
    }
    rows = [[name, *(f"{share:.0%}" for share in each.values())] for name, each in shares.items()]
    return markdown_table([["True posts of", "Called real", "Unsure", "Called fake"], *rows])


@table
def gates() -> str:
    def cells(name: str) -> list[str]:
        scored = Checkpoint.open(name).predictions.query("split == 'test'").sort_values("deviation")
        ends = scored.iloc[[round(share * (len(scored) - 1)) for share in (0.05, 0.95)]]
        spans = (" to ".join(map(short, ends[signal])) for signal in ("deviation", "gate_text", "gate_image"))
        return [f"`{name}`", *spans, short(auc(is_fake(scored), scored.deviation, np.ones(len(scored))))]

    rows = [cells(name) for name in shipped_names() if "deviation" in Checkpoint.open(name).signals]
    return markdown_table([["Checkpoint", "Deviation", "Text gate", "Image gate", "AUC of deviation alone"], *rows])


@table
def attention_maps() -> str:
    figures = "between_regions", "between_words", "likeness"
    rows = [
        [f"`{row['checkpoint']}`", row["map"], *(short(row[figure]) for figure in figures)]
        for row in measured("attention-maps")
    ]
    header = ["Checkpoint", "Map", "Spread over regions", "Spread over words", "Correlation of two words' maps"]
    return markdown_table([header, *rows])


@table
def heatmaps() -> str:
    rows = [
        [
            f"`{row['checkpoint']}`",
            short(row["mirror"]),
            f"{row['most_often_strongest']} of {row['photos']}",
            short(row["occlusion"]),
        ]
        for row in measured("heatmaps")
    ]
    header = ["Checkpoint", "With the mirrored photo's map", "One cell is the strongest in at most", "With occlusion"]
    return markdown_table([header, *rows])


@table
def fit_maps() -> str:
    figures = {"peak": "Peak in the described half", "found_in_own": "Phrases found in their own photo"}
    figures["found_in_other"] = "In another's"
    rows = [
        [f"{row['posts']} of {row['data']}", *(f"{row[name]:.0%}" for name in figures)] for row in measured("fit-maps")
    ]
    return markdown_table([["True test posts", *figures.values()], *rows])


@table
def event_folds() -> str:
    rows = [
        [row["row"], f"`{row['image']}`", *map(short, row["aucs"]), short(np.mean(row["aucs"]))]
        for row in measured("event-folds")
    ]
    return markdown_table([["Row", "Image backbone", "Sandy", "Boston", "Nepal", "Mean"], *rows])


@table
def warnings() -> str:
    return markdown_table(warnings_table(shipped_counts()))


@table
def fit_languages() -> str:
    def cells(row: Summary) -> list[str]:
        figures = short(row["threshold"]), f"{row['own_flagged']} of 10", f"{row['swaps_flagged']:.0%}"
        return [f"`{row['language']}`", *figures, "yes" if row["read"] else "no"]

    rows = sorted(measured("fit-thresholds"), key=lambda row: not row["read"])
    header = ["Language", "Threshold", "Flagged under its own photo", "Under unrelated photos", "Read"]
    return markdown_table([header, *map(cells, rows)])


@table
def reproduced() -> str:
    return tables_markdown(single_set_tables(shipped_results(), read_results()))


@table
def ablations() -> str:
    return tables_markdown(joint_tables(read_results()))


@table
def faithfulness() -> str:
    rows = [
        [
            f"`{result['checkpoint']}`",
            PARTS[part].capitalize(),
            f"{short(figures['advantage'])} ({' to '.join(map(short, figures['interval']))})",
            f"{figures['posts_better']} of {figures['posts']}",
            f"{figures['correlation_with_random_weights']:.2f}",
        ]
        for result in all_measured("faithfulness")
        for part, figures in ((part, result[part]) for part in PARTS)
    ]
    header = ["Checkpoint", "Test", "Advantage", "Posts where it is above zero", "Correlation with shuffled weights"]
    return markdown_table([header, *rows])


@table
def seen_before() -> str:
    rows = [[sentence(each["name"]), f"{each['found']} of {each['of']}"] for each in measured("seen-before")]
    return markdown_table([["Query", "Matches"], *rows])


@table
def fact_checks() -> str:
    def share(row: Summary, key: str) -> str:
        return "" if row[key] is None else f"{row[key]} ({row[key] / row['posts']:.1%})"

    header = ["Posts", "Count", "Get their fact check", "It leads the summary", "Get only others", "Another leads"]
    rows = []
    for row in measured("fact-checks"):
        row = row | {"own_leads": row["right"] and row["leads"] - row["leads_with_another"]}
        shares = (share(row, key) for key in ("right", "own_leads", "only_others", "leads_with_another"))
        rows.append([row["name"], f"{row['posts']}", *shares])
    return markdown_table([header, *rows])


@table
def precision() -> str:
    header = ["Checkpoint", "Test posts", "Another verdict", "The opposite verdict", "Mean change", "Largest change"]
    rows = [
        [
            f"`{row['checkpoint']}`",
            f"{row['posts']} of {row['data']}",
            *(str(row[key]) for key in ("other_verdicts", "opposite_verdicts")),
            *(short(row[key]) for key in ("mean", "largest")),
        ]
        for row in measured("precision")
    ]
    return markdown_table([header, *rows])


@table
def data_sets() -> str:
    def posts(audit: Summary, split: str) -> str:
        return f"{sum(audit['class_balance'].get(split, {}).values()):,}"

    rows = [
        [
            audit["data"],
            *(posts(audit, split) for split in ("train", "validation", "test")),
            *(f"{count:,}" for count in (audit["image_files"], audit["photos"], sum(audit["dropped"].values()))),
        ]
        for audit in all_measured("audit")
    ]
    header = ["Set", "Training posts", "Validation", "Test", "Image files", "Different photos", "Posts dropped"]
    return markdown_table([header, *rows])
