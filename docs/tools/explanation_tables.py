"""The tables of how well the attention and the heatmaps explain a prediction."""

from docs.tools.registry import all_measured, measured, sentence, table
from postlens.evaluation.wording import markdown_table, short
from postlens.explain.faithfulness import PARTS

# Benchmarks name their results briefly. These are the fuller labels that the docs show in their place.
GROUNDING_LABELS = {
    "Content words that have a map, on collages": "Collages: share of content words that get an attention map",
    "Of those, with the peak in their own half": "Collages: share of those maps that peak in the word's own photo",
    "The heatmap's peak inside the mask, on CASIA's splices": (
        "CASIA splices: share whose heatmap peaks inside the pasted region"
    ),
    "Splices with a region in full colour": "CASIA splices: share whose heatmap reaches full colour",
    "Median correlation with the mirrored photo's map": (
        "CASIA splices: median correlation with the mirrored photo's heatmap, flipped back"
    ),
    "Blurring the top tenth of the regions lowers the score more than a random tenth": (
        "CASIA splices: share where blurring the top 10% of regions lowers the score more than blurring a random 10%"
    ),
    "True news photos with a region in full colour": "True news photos: share whose heatmap reaches full colour",
    "With a mark that is more than pale": "True news photos: share whose heatmap has more than a pale mark",
    **{
        f"{change}: mean change in the probability, on {data}": f"{data}, with {label}"
        for data in ("Fakeddit", "MediaEval")
        for change, label in {
            "Uniform cross-attention": "uniform cross-attention",
            "Fixed gates": "fixed gates",
            "Without BSEAN": "the patch head alone",
        }.items()
    },
}


@table
def grounding() -> str:
    rows = [
        [
            GROUNDING_LABELS.get(row["name"], row["name"]),
            short(row["value"]),
            str(row["of"]),
            sentence(row["against"].replace("the best fixed place", "best fixed position").replace(" 0.", " .") or " "),
        ]
        for row in measured("grounding")
    ]
    changes = [row for row in rows if row[-1].startswith("AUC")]
    tables = (
        [["Measurement", "Value", "Sample size", "Baseline"], *(row for row in rows if row not in changes)],
        [["Change to the model", "Mean absolute change in `p_fake`", "Posts", "Before and after"], *changes],
    )
    return "\n\n".join(map(markdown_table, tables))


@table
def attention_maps() -> str:
    figures = "between_regions", "between_words", "likeness"
    rows = [
        [f"`{row['checkpoint']}`", row["map"], *(short(row[figure]) for figure in figures)]
        for row in measured("attention-maps")
    ]
    header = [
        "Checkpoint",
        "Attention module",
        "Variation across regions",
        "Variation across words",
        "Correlation between words' maps",
    ]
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
    header = [
        "Checkpoint",
        "Correlation with the mirrored photo's heatmap",
        "Largest number of heatmaps that peak in one cell",
        "Correlation with occlusion",
    ]
    return markdown_table([header, *rows])


@table
def fit_maps() -> str:
    figures = {
        "peak": "Peak in the correct half of the collage",
        "found_in_own": "Phrases found in the post's own photo",
        "found_in_other": "Phrases found in another post's photo",
    }
    rows = [
        [f"{row['posts']} of {row['data']}", *(f"{row[name]:.0%}" for name in figures)] for row in measured("fit-maps")
    ]
    return markdown_table([["Real test posts", *figures.values()], *rows])


@table
def faithfulness() -> str:
    rows = [
        [
            f"`{result['checkpoint']}`",
            PARTS[part].capitalize(),
            f"{short(figures['advantage'])} ({' to '.join(map(short, figures['interval']))})",
            f"{figures['posts_better']} of {figures['posts']}",
            short(figures["correlation_with_random_weights"]),
        ]
        for result in all_measured("faithfulness")
        for part, figures in ((part, result[part]) for part in PARTS)
    ]
    header = [
        "Checkpoint",
        "Perturbation",
        "Advantage over random, in log-odds (95% interval)",
        "Posts with a positive advantage",
        "Rank correlation after shuffling the weights",
    ]
    return markdown_table([header, *rows])
