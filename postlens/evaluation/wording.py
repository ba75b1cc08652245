"""Metrics as sentences and tables, shared by the model card, the app and the command line."""

import re
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from postlens.data.dataset import photo_weights
from postlens.detectors.checkpoint import Checkpoint
from postlens.evaluation.metrics import accuracy, is_fake, larger_class, uncalibrated

FEW_EVENTS = 5
NO_VERDICTS = " It was at about chance level in validation, so it gives no verdicts."
UNSEEN = {
    "events": "about events it never saw",
    "photos": "whose photos it never saw",
    "posts": "of a leaky split, which flatters it",
}


def held_out_posts(checkpoint: Checkpoint) -> pd.DataFrame:
    """The test split, or the validation split of a checkpoint that has none."""
    scored = checkpoint.predictions
    return scored[scored.split == "test"] if (scored.split == "test").any() else scored


def parts_by_source(checkpoint: Checkpoint, scored: pd.DataFrame) -> dict[str, pd.DataFrame]:
    if "source" not in scored:
        return {checkpoint.config.learned.data: scored}
    return {str(source): part for source, part in scored.groupby("source")}


@lru_cache(maxsize=32)
def track_record(checkpoint: Checkpoint) -> str:
    """What the model learned from, and how often it was right on what it had not seen."""
    learned, scored = checkpoint.config.learned, held_out_posts(checkpoint)
    posts = "posts" if (scored.split == "test").all() else "validation posts"
    start = f"This model learned from {learned.posts:,} {learned.kind} ({learned.data}, {learned.photos:,} photos)"
    if len(parts := parts_by_source(checkpoint, scored)) > 1:
        records = "; ".join(_answering_record(source, part) for source, part in parts.items())
        return f"{start}. On {posts} {UNSEEN[learned.held_out]}, {records}."
    return f"{start}. {output_record(checkpoint)}{NO_VERDICTS if checkpoint.config.unsure.never_sure else ''}"


@lru_cache(maxsize=32)
def output_record(checkpoint: Checkpoint) -> str:
    """A sentence on the accuracy of the uncalibrated output on held-out posts."""
    scored, unseen = uncalibrated(held_out_posts(checkpoint)), UNSEEN[checkpoint.config.learned.held_out]
    tested, fake, weights = (scored.split == "test").all(), is_fake(scored), np.ones(len(scored))
    record = (
        f"Its uncalibrated output was right on {accuracy(fake, scored.p_fake.to_numpy(), weights):.0%} of "
        f"{len(scored):,} {'posts' if tested else 'validation posts'} {unseen} ({_per_photo(scored)}); "
        f"always giving the same answer would be right on {larger_class(fake, weights):.0%}."
    )
    if tested and checkpoint.config.unsure.never_sure:  # Test accuracy alone would overstate such a model.
        validated = uncalibrated(checkpoint.predictions.query("split == 'validation'"))
        right = _per_photo(validated)
        return f"{record} On the validation posts, which it never trained on either, it was right on {right}."
    return record


@lru_cache(maxsize=32)
def output_accuracy(checkpoint: Checkpoint) -> str:
    """The gist of `output_record`, to stand beside the output."""
    if checkpoint.config.unsure.never_sure:
        return "Unreliable: no better than chance in validation"
    scored = uncalibrated(held_out_posts(checkpoint))
    fake, weights = is_fake(scored), np.ones(len(scored))
    right, guessing = accuracy(fake, scored.p_fake.to_numpy(), weights), larger_class(fake, weights)
    posts = "posts of a leaky split" if checkpoint.config.learned.held_out == "posts" else "unseen posts"
    return f"Right on {right:.0%} of {posts}; a fixed answer gets {guessing:.0%}"


def _per_photo(scored: pd.DataFrame) -> str:
    right = accuracy(is_fake(scored), scored.p_fake.to_numpy(), photo_weights(scored.photo_group))
    return f"{right:.0%} counting each photo once"


def _answering_record(source: str, scored: pd.DataFrame) -> str:
    answered = scored[scored.verdict != "unsure"]
    right = f" and was right on {(answered.verdict == answered.label).mean():.0%} of those" if len(answered) else ""
    return f"it answered {len(answered) / len(scored):.0%} of {len(scored):,} from {source}{right}"


def metrics_table(summary: dict[str, Any]) -> str:
    """One split's summary as Markdown that also reads well in a terminal, with a section per data set."""
    if "per_source" in summary:
        return "\n\n".join(f"{source}: {metrics_table(part)}" for source, part in summary["per_source"].items())
    scorers = {"Uncalibrated": summary["uncalibrated"], "Calibrated": summary}
    scorers |= {"Linear probe, calibrated": summary["probe"]} if "probe" in summary else {}
    rows = [["", "Accuracy (95% interval)", "AUC (95% interval)", "Macro-F1", "ECE"]]
    for name, per_post in scorers.items():
        for unit, metrics in ("post", per_post), ("photo", per_post["per_photo"]):
            cells = [
                ranged(metrics, "accuracy"),
                ranged(metrics, "auc"),
                short(metrics["macro_f1"]),
                short(metrics["ece"]),
            ]
            rows.append([f"{name}, per {unit}", *cells])
    (real_real, real_fake), (fake_real, fake_fake) = summary["confusion"]
    answered = f"It gave a verdict on {summary['answered']:.0%} of the posts"
    if summary["accuracy_when_answered"] is not None:
        answered += f", and was right on {summary['accuracy_when_answered']:.0%} of those"
    return (
        f"{summary['posts']:,} posts on {summary['photos']:,} photos. "
        f"Always giving the commoner label scores {short(summary['larger_class'])} per post "
        f"and {short(summary['per_photo']['larger_class'])} per photo.\n\n{markdown_table(rows)}\n\n"
        f"Calibrated and cut at .5, it called {fake_fake:,} of {fake_fake + fake_real:,} fake posts fake, "
        f"and {real_fake:,} of {real_real + real_fake:,} real posts fake.\n{answered}.\n\n{verdicts_table(summary)}"
    )


def verdicts_table(summary: dict[str, Any]) -> str:
    """Verdict shares by label and, if there are few events, by event. VERITE's events are its kinds of pair."""
    events = summary.get("per_event", {})
    groups = {f"All {label}": shares for label, shares in summary["verdicts"].items()}
    groups |= {event: part["verdicts"] for event, part in events.items() if len(events) <= FEW_EVENTS}
    rows = [[name, *(f"{share:.0%}" for share in shares.values())] for name, shares in groups.items()]
    return markdown_table([["Posts", "Called real", "Unsure", "Called fake"], *rows])


def markdown_table(rows: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    ruled = [rows[0], ["-" * width for width in widths], *rows[1:]]
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in ruled)


def short(value: float | None) -> str:
    """Three decimals without a leading zero, such as .987 or -.054."""
    return "n/a" if value is None else re.sub(r"^(-?)0", r"\1", f"{value:z.3f}")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def ranged(metrics: dict[str, Any], metric: str) -> str:
    value, interval = metrics[metric], metrics["intervals"][metric]
    return f"{short(value)} ({short(interval[0])} to {short(interval[1])})" if interval else short(value)
