"""The rows of each of the papers' comparisons, under the papers' names. The whole model comes first."""

BSEAN_MODULES = {
    "BSEAN": "bsean",
    **{f"w/o {module}": f"bsean-without-{module.lower()}" for module in ("BMMN", "SIE", "SDC", "DAL")},
}
BSEAN_ABLATIONS = BSEAN_MODULES | {
    f"SIE as {kind}": f"bsean-sie-{kind.lower()}" for kind in ("Self-Only", "Cross-Only", "Self-Cross")
}
MFFFND_ABLATIONS = {
    "MFFFND-Co": "mfffnd",
    **{f"w/o {part}": f"mfffnd-without-{part.lower()}" for part in ("CA", "Text", "Frequency", "Space", "Semantic")},
}
FUSIONS = {
    "Co-attention, -ca": "mfffnd",
    "Multi-head self-attention, -ma": "mfffnd-fusion-multi-head",
    "Attention, -a": "mfffnd-fusion-attention",
    "Concatenation, -c": "mfffnd-without-ca",
}
FREQUENCY_READERS = {
    "DCT-CNNs": "mfffnd",
    "DCT-CNN": "mfffnd-frequency-dct-cnn",
    "Fully connected, -f": "mfffnd-frequency-linear",
    "No frequency branch": "mfffnd-without-frequency",
}
# In the order of the paper's Table 3, whose BERT and VGG19 are one layer on a backbone.
MFFFND_BASELINES = {
    "Text backbone (BERT)": "text-only",
    "Image backbone (for VGG19)": "image-only",
    "MVAE": "mvae",
    "MCAN": "mcan",
    "MFFFND": "mfffnd-plain",
    "MFFFND-Co": "mfffnd",
}
