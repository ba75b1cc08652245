"""Every variant that the papers name, as changes to a network's config."""

VARIANTS = {
    "bsean": {
        "whole": {},
        "without BMMN": {"bmmn": False},
        "without SIE": {"sie": "none"},
        "without SDC": {"sdc": False},
        "without DAL": {"dal": False},
        "self-only": {"sie": "self-only"},
        "cross-only": {"sie": "cross-only"},
        "self-cross": {"sie": "self-cross"},
        "fixed gate": {"fixed_gate": 0.1},
        "text only": {"modalities": "text"},
        "image only": {"modalities": "image"},
    },
    "mfffnd": {
        "whole": {},
        "without CA, or -c": {"fusion": "concatenation"},
        "without text": {"text": False},
        "without frequency": {"frequency": "none"},
        "without space": {"space": False},
        "without semantic": {"semantic": False},
        "plain MFFFND": {"fusion": "multi-head", "semantic": False},
        "-a": {"fusion": "attention"},
        "-ma": {"fusion": "multi-head"},
        "-f": {"frequency": "linear"},
        "DCT-CNN": {"frequency": "dct-cnn"},
    },
}
ALL = [(architecture, name) for architecture, variants in VARIANTS.items() for name in variants]
# These change what a model reads or reports. The rest only rewire its layers.
WITH_OTHER_PARTS = [
    *(("bsean", name) for name in ("without SDC", "fixed gate", "text only", "image only")),
    *(("mfffnd", f"without {name}") for name in ("text", "frequency", "space", "semantic")),
]
