"""The tables of how well the detectors do, and on what data."""

from collections.abc import Callable
from functools import cache

import numpy as np
import pandas as pd

from docs.tools.registry import Summary, all_measured, by_source, measured, table
from postlens.detectors.checkpoint import DEFAULT, Checkpoint, shipped_names
from postlens.detectors.registry import model_class
from postlens.evaluation.metrics import auc, is_fake, summarise
from postlens.evaluation.wording import markdown_table, parts_by_source, ranged, short
from postlens.experiments.reported import reported
from postlens.experiments.results import read_results, runs_of, shipped_results, studies
from postlens.render.papers.charts import ladder_table
from postlens.render.papers.tables import joint_tables, mean_and_std, single_set_tables
from postlens.render.table import tables_markdown

VERDICT_COLUMNS = ["Verdict `real`", "Verdict `unsure`", "Verdict `fake`"]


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
    return markdown_table([["Checkpoint", f"{split.capitalize()} posts", *columns], *rows])


def percents(shares: dict[str, float], *verdicts: str) -> str:
    return " / ".join(f"{shares[verdict]:.0%}" for verdict in verdicts)


@table
def beside_the_papers() -> str:
    results, rows = read_results(), []
    for data in "MediaEval 2016", "Weibo (MFAN)", "Fakeddit":
        for row in "bsean", "mfffnd":
            seeds = pd.DataFrame(runs_of(results, data, row))
            ours = (mean_and_std(seeds, metric) for metric in ("raw_accuracy", "raw_macro_f1"))
            majority = short(runs_of(results, data, "larger-class")[0]["accuracy"])
            rows.append([data, model_class(row).title, reported(data, row), *ours, str(len(seeds)), majority])
    ours_titles = ["Our accuracy", "Our macro-F1", "Seeds", "Accuracy of always giving one answer"]
    return markdown_table([["Test set", "Model", "Paper's result, on its own data", *ours_titles], *rows])


@table
def papers_on_test() -> str:
    columns = {
        "Accuracy": lambda each: ranged(each["uncalibrated"], "accuracy"),
        "AUC": lambda each: ranged(each, "auc"),
        "ECE": lambda each: short(each["uncalibrated"]["ece"]),
        "Accuracy after calibration": lambda each: short(each["accuracy"]),
        "ECE after calibration": lambda each: short(each["ece"]),
        "Accuracy (one vote per photo)": lambda each: ranged(each["uncalibrated"]["per_photo"], "accuracy"),
        "AUC (one vote per photo)": lambda each: short(each["per_photo"]["auc"]),
        "Linear probe's AUC (one vote per photo)": lambda each: short(each["probe"]["per_photo"]["auc"]),
    }
    return by_checkpoint(shipped_names()[1:], "test", columns)


@table
def ladder() -> str:
    [study] = (each for each in studies(shipped_results(), read_results()) if "ladder-validation" in each.runs)
    return markdown_table(ladder_table(study).rows)


@table
def papers_on_validation() -> str:
    columns = {
        "Accuracy (one vote per photo)": lambda each: short(each["per_photo"]["accuracy"]),
        "Linear probe's accuracy (one vote per photo)": lambda each: short(each["probe"]["per_photo"]["accuracy"]),
        "AUC (one vote per photo)": lambda each: ranged(each["per_photo"], "auc"),
        "Linear probe's AUC (one vote per photo)": lambda each: short(each["probe"]["per_photo"]["auc"]),
        "Accuracy (one vote per post)": lambda each: short(each["accuracy"]),
    }
    return by_checkpoint(shipped_names()[1:], "validation", columns)


@table
def default_on_test() -> str:
    def accuracy_and_auc(figures: Summary) -> str:
        return f"{short(figures['accuracy'])} / {short(figures['auc'])}"

    rows = {
        "Accuracy / AUC": accuracy_and_auc,
        "Accuracy / AUC of a linear probe on the same features": lambda each: accuracy_and_auc(each["probe"]),
        "Accuracy / AUC (one vote per photo)": lambda each: accuracy_and_auc(each["per_photo"]),
        "Posts with a verdict other than `unsure`": lambda each: f"{each['answered']:.0%}",
        "Accuracy on the posts with such a verdict": lambda each: short(each["accuracy_when_answered"]),
        "ECE": lambda each: short(each["ece"]),
        "ECE (one vote per photo)": lambda each: short(each["per_photo"]["ece"]),
        "Real posts with verdict `fake` / `real`": lambda each: percents(each["verdicts"]["real"], "fake", "real"),
        "Fake posts with verdict `fake` / `real`": lambda each: percents(each["verdicts"]["fake"], "fake", "real"),
    }
    return by_source(summaries(DEFAULT, "test"), rows)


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
        "Real posts with verdict `real`: own photo": mean("called_real", share, "own"),
        "Real posts with verdict `real`: another post's photo": mean("called_real", share, "swapped"),
        "Real posts with verdict `real`: another event's photo": mean("called_real", share, "other_event"),
        "AUC of deviation at detecting another post's photo": mean("deviation_auc", short, "swapped"),
        "AUC of deviation at detecting another event's photo": mean("deviation_auc", short, "other_event"),
        "Mean text gate: own photo / another post's photo": mean("gate_text", short, "own", "swapped"),
        "Mean image gate: own photo / another post's photo": mean("gate_image", short, "own", "swapped"),
        "Posts whose `p_fake` changes by over 0.1: photo at half size and JPEG quality 70": moved("halved"),
        "Posts whose `p_fake` changes by over 0.1: worst of upper case, new punctuation and an added link": moved(
            "upper_case", "punctuation", "link"
        ),
    }
    return by_source(measured("stress"), rows)


@table
def verite() -> str:
    result = measured("verite")
    rows = [
        [kind.capitalize(), str(each["posts"]), *(f"{share:.0%}" for share in each["verdicts"].values())]
        for kind, each in result["per_event"].items()
    ]
    verdicts = markdown_table([["Kind of post", "Posts", *VERDICT_COLUMNS], *rows])
    return f"{verdicts}\n\nThe AUC over all these posts is {ranged(result, 'auc')}."


@table
def true_news() -> str:
    [pheme] = (each for source, each in summaries(DEFAULT, "validation").items() if source.startswith("PHEME"))
    shares = {
        "MediaEval's test events": summaries(DEFAULT, "test")["MediaEval 2016"]["verdicts"]["real"],
        "VERITE (a data set not used in training)": measured("verite")["per_event"]["true"]["verdicts"],
        "PHEME's validation event (an air crash)": pheme["verdicts"]["real"],
    }
    rows = [[name, *(f"{share:.0%}" for share in each.values())] for name, each in shares.items()]
    return markdown_table([["Source of the true posts", *VERDICT_COLUMNS], *rows])


@table
def gates() -> str:
    def cells(name: str) -> list[str]:
        scored = Checkpoint.open(name).predictions.query("split == 'test'").sort_values("deviation")
        ends = scored.iloc[[round(share * (len(scored) - 1)) for share in (0.05, 0.95)]]
        spans = (" to ".join(map(short, ends[signal])) for signal in ("deviation", "gate_text", "gate_image"))
        return [f"`{name}`", *spans, short(auc(is_fake(scored), scored.deviation, np.ones(len(scored))))]

    rows = [cells(name) for name in shipped_names() if "deviation" in Checkpoint.open(name).signals]
    header = [
        "Checkpoint",
        "Deviation, 5th to 95th percentile",
        "Text gate over that range",
        "Image gate over that range",
        "AUC of deviation as a score for fake",
    ]
    return markdown_table([header, *rows])


@table
def event_folds() -> str:
    rows = [
        [row["row"], f"`{row['image']}`", *map(short, row["aucs"]), short(np.mean(row["aucs"]))]
        for row in measured("event-folds")
    ]
    folds = (f"AUC, {event} fold" for event in ("Sandy", "Boston", "Nepal"))
    return markdown_table([["Row", "Image backbone", *folds, "Mean AUC"], *rows])


@table
def reproduced() -> str:
    return tables_markdown(single_set_tables(shipped_results(), read_results()))


@table
def ablations() -> str:
    return tables_markdown(joint_tables(read_results()))


@table
def precision() -> str:
    def maps(kind: str) -> Callable[[Summary], str]:
        return lambda row: "{median:.3f} (lowest {lowest:.2f})".format(**row[kind]) if kind in row else "not measured"

    columns: dict[str, Callable[[Summary], str]] = {
        "Precision": lambda row: row["precision"],
        "Checkpoint": lambda row: f"`{row['checkpoint']}`",
        "Test posts": lambda row: f"{row['posts']} of {row['data']}",
        "Verdicts changed": lambda row: str(row["other_verdicts"]),
        "Flipped between `real` and `fake`": lambda row: str(row["opposite_verdicts"]),
        "Mean change in `p_fake`": lambda row: short(row["mean"]),
        "Largest change": lambda row: short(row["largest"]),
        "Correlation of heatmaps": maps("heatmap"),
        "Correlation of attention": maps("attention"),
    }
    rows = [[cell(row) for cell in columns.values()] for output in all_measured("precision") for row in output]
    return markdown_table([list(columns), *rows])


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
    header = [
        "Data set",
        "Training posts",
        "Validation posts",
        "Test posts",
        "Image files",
        "Distinct photos",
        "Posts dropped",
    ]
    return markdown_table([header, *rows])
