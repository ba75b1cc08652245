"""What the papers report, to stand beside our figures. Their data and splits are not ours."""

# BSEAN, Table 1.
ACCURACY = {
    "MediaEval 2016": {
        "bsean": 0.883,
        "text-only": 0.592,
        "image-only": 0.534,
        "clip-style": 0.788,
        "eann-style": 0.648,
    },
    "Weibo": {"bsean": 0.901, "text-only": 0.661, "image-only": 0.528, "clip-style": 0.771, "eann-style": 0.782},
}
# MFFFND-Co, Sec. 4.4. Its abstract gives the two figures the other way round.
F1 = {"MediaEval 2016": {"mfffnd": 0.94}, "Weibo": {"mfffnd": 0.90}}


def reported(data: str, row: str) -> str:
    figures = {"accuracy": ACCURACY.get(data, {}).get(row), "F1": F1.get(data, {}).get(row)}
    return ", ".join(f"{name} {f'{value:g}'.removeprefix('0')}" for name, value in figures.items() if value)
