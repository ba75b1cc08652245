"""Run the commands behind the docs' figures, keep what they print in docs/measurements, and rewrite the tables.

From the root of a clone: .venv/bin/python -m docs.tools.measure DATA [NAME]...
DATA is the folder of the data sets. Without a NAME, everything is measured, which takes about two hours.
"""

import json
import os
import platform
import re
import subprocess
import sys
from pathlib import Path

from docs.tools.registry import MEASUREMENTS
from docs.tools.tables import rewrite_pages
from postlens.encoders.loading import serving_precision
from postlens.files import assets

AUDITED = ("mediaeval2016", "fakeddit", "weibo", "verite")
CHECKED = (
    "fakeddit",
    "fakeddit_more/posts.csv",
    "mediaeval2016",
    "pheme_news/posts.csv",
    "verite",
    "weibo_mfan/posts.csv",
)
EXPLAINED = {"bsean-reddit": "fakeddit", "mfffnd-reddit": "fakeddit"}
COMMANDS = {
    **{f"audit-{data}": f"postlens data audit DATA/{data}" for data in AUDITED},
    **{
        f"faithfulness-{name}": f"postlens faithfulness --data DATA/{data} --checkpoint {name}"
        for name, data in EXPLAINED.items()
    },
    "stress": "postlens stress --data DATA/fakeddit --data DATA/mediaeval2016",
    "event-folds": "benchmarks.event_folds DATA",
    "attention-maps": "benchmarks.attention_maps DATA",
    "heatmaps": "benchmarks.heatmaps DATA",
    "grounding": "benchmarks.grounding DATA",
    "fit-maps": "benchmarks.fit_maps DATA",
    "verite": "postlens evaluate --data DATA/verite",
    "fit-thresholds": "benchmarks.fit_thresholds DATA",
    "checks": "postlens checks " + " ".join(f"--data DATA/{data}" for data in CHECKED) + " --data tricky",
    "bench": "postlens bench",
    "page": "benchmarks.page DATA",
    f"precision-{str(serving_precision()).removeprefix('torch.')}": "benchmarks.precision DATA",
    "seen-before": "benchmarks.seen_before DATA",
    **{f"photo-{task}": f"benchmarks.photo_scale {task}" for task in ("grouping", "indexing")},
    "fact-checks": "benchmarks.fact_checks DATA",
    "fact-check-scale": "benchmarks.fact_check_scale DATA",
    "steadiness": "benchmarks.steadiness",
    "training-rate": "benchmarks.training_rate",
    "training-memory": "benchmarks.training_memory",
    "explanation-memory": "benchmarks.explanation_memory",
}
AUDIT_KEYS = ("data", "posts", "dropped", "class_balance", "image_files", "photos")  # The rest lists thousands of ids.


def measure(name: str, data: str) -> None:
    arguments = [word.replace("DATA", data) for word in COMMANDS[name].split()]
    output = json.loads(subprocess.check_output([sys.executable, "-m", *arguments, "--json"]))
    if name.startswith("audit"):
        output = {key: output[key] for key in AUDIT_KEYS}
    path, record = MEASUREMENTS / f"{name}.json", {"command": COMMANDS[name], "machine": machine(), "output": output}
    if name == "checks":  # The app shows these, so they ship.
        path, record = assets() / "results" / "checks.json", output
    path.write_text(json.dumps(record, indent=1) + "\n", encoding="utf-8")


def machine() -> str:
    details = Path("/proc/cpuinfo").read_text(encoding="utf-8") if sys.platform == "linux" else ""
    processor = found[1] if (found := re.search(r"model name\s*: (.*)", details)) else platform.processor()
    features = {"avx512_bf16": "with bfloat16", "avx512f": "with AVX-512 but no bfloat16", "avx2": "with AVX2 only"}
    best = next((words for flag, words in features.items() if flag in details), "without AVX2")
    return f"{os.cpu_count()} cores of {processor}, {best}"


if __name__ == "__main__":
    data, *names = sys.argv[1:]
    for name in names or COMMANDS:
        measure(name, data)
    rewrite_pages()
