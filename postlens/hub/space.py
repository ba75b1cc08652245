"""The app as a Hugging Face Space: which files go, and getting them to run."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from importlib.resources import files as package_files
from pathlib import Path
from typing import Self

import regex
import yaml
from huggingface_hub import HfApi, SpaceHardware

from postlens.detectors.checkpoint import FILES, Checkpoint
from postlens.errors import PostlensError
from postlens.experiments.results import read_results
from postlens.factchecks import models
from postlens.files import assets, check_new_folder, replacing
from postlens.hub.client import reaching
from postlens.hub.publishing import Files, check_name, hub_session, upload
from postlens.hub.startup import await_build, check_verdict
from postlens.photos.index import CATALOGUE, FINGERPRINTS, GRAPH
from postlens.training.recipe import recipe_names

log = logging.getLogger(__name__)
ZERO_GPU = "zero-a10g"
PYTHON, TORCH = "3.12.12", "2.13.0"  # ZeroGPU has a short list of each
# The Hub's builder chooses these, or limits them in ways that change. Gradio's release is set in the README.
LEFT_TO_THE_HUB = r"(?:torch|torchvision|setuptools|gradio|gradio-client|pydantic|pydantic-core|spaces)=="
PACKAGES = ("postlens", "bsean", "mfffnd")
CODE = (
    "**/*.py",
    "ui/static/*.css",
    "ui/static/*.js",
    "views/static/*.css",
    "views/static/*.js",
    "views/templates/*.html",
)
CHECKPOINTS = (
    "bsean-plus",
    *(f"{model}-{platform}" for model in ("bsean", "mfffnd") for platform in ("reddit", "twitter", "weibo")),
)
ASSETS = (
    *(f"checkpoints/{name}/{file}" for name in CHECKPOINTS for file in FILES),
    *(f"cases/{file}" for file in ("answers.json", "deck.yaml", "made-up.yaml", "papers.yaml")),
    *(f"index/{file}" for file in (CATALOGUE, FINGERPRINTS, GRAPH)),
    *("results/results.json", "results/checks.json", "checkpoints/names.yaml"),
    *(
        "captions.jsonl",
        "words.safetensors",
        "fit.json",
        "mediaeval2016.csv",
        "mediaeval-stories.yaml",
        "examples/aurora.jpg",
    ),
)
PRELOADED = ("config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json")  # at build time
SYSTEM_PACKAGES = "fonts-noto-cjk\n"  # for Chinese in a saved figure

APP = '''"""The entry point of this Space."""

import os
import sys

from postlens.cli import main

if __name__ == "__main__":
    if "SPACE_ID" in os.environ:  # Preloading can leave ~/.cache read-only.
        os.environ.setdefault("POSTLENS_CACHE", "/tmp/postlens")
    sys.argv[1:1] = {arguments!r}
    main()
'''
ABOUT = """
# Postlens

Drop in a social-media post, text and image, and see what multimodal fake-news detectors make of it, why, and how far
to trust them. They find patterns; they do not check facts. Each folder in `assets/checkpoints` has a model card with
figures, limits and the credits for its data.
"""


@dataclass(frozen=True)
class Plan:
    space: str
    public: bool
    hardware: str | None  # `None` asks a new Space for ZeroGPU, and leaves an old one as it is
    extra: Sequence[str]
    files: Files

    @classmethod
    def of(cls, space: str, public: bool, extra: Sequence[str], hardware: str | None) -> Self:
        check_name(space)
        if hardware and hardware not in list(SpaceHardware):
            raise PostlensError(f"There is no hardware '{hardware}'; choose from {', '.join(SpaceHardware)}.")
        for reference in extra:
            if Path(reference).exists():
                raise PostlensError(
                    f"A Space cannot reach the folder '{reference}'; `postlens publish --public` it first."
                )
            check_name(reference.partition("@")[0])
        arguments = ["app", "--no-browser", "--fetch-factchecks", *(f"--checkpoint={reference}" for reference in extra)]
        written = {
            "README.md": _readme(),
            "app.py": APP.format(arguments=arguments),
            "packages.txt": SYSTEM_PACKAGES,
            "requirements.txt": _requirements(),
        }
        encoded = {name: text.encode() for name, text in written.items()}
        return cls(space, public, hardware, extra, encoded | dict(_listed_files()))

    def __str__(self) -> str:
        return f"the {'public' if self.public else 'private'} Space '{self.space}', on {self.hardware or 'ZeroGPU'}"

    def write(self, out: Path) -> None:
        check_new_folder(out)
        with replacing(out.resolve()) as folder:
            for name, content in self.files.items():
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                (folder / name).write_bytes(content if isinstance(content, bytes) else content.read_bytes())


def deploy(plan: Plan) -> str:
    """Returns the address of the Space, once it has given a verdict."""
    with hub_session(plan.space) as api:
        for reference in plan.extra:
            _check_public(api, reference)
        hardware = SpaceHardware(plan.hardware or ZERO_GPU)
        uploaded = upload(
            api, plan.space, "space", plan.files, plan.public, space_sdk="gradio", space_hardware=hardware
        )
        if plan.hardware and not uploaded.is_new:
            api.request_space_hardware(plan.space, hardware)
        log.info("Uploaded %d files. Waiting for the build, which takes some minutes.", len(plan.files))
        await_build(api, plan.space, uploaded.commit)
        check_verdict(api, plan.space)
        return f"{api.endpoint}/spaces/{plan.space}"


def _check_public(api: HfApi, reference: str) -> None:
    repo = reference.partition("@")[0]
    with reaching(repo):
        if api.model_info(repo).private:
            raise PostlensError(f"'{repo}' is private, and the Space gets no token; publish it with --public.")
    Checkpoint.open(reference)


def _listed_files() -> Iterator[tuple[str, Path]]:
    """The same from a clone and from a wheel. Nothing goes just because it lies in one of our folders."""
    for package in PACKAGES:
        root = Path(str(package_files(package)))
        for path in sorted(path for pattern in CODE for path in root.glob(pattern) if not path.is_symlink()):
            if not path.is_relative_to(root / "benchmarks"):  # which only a wheel has there
                yield f"{package}/{path.relative_to(root).as_posix()}", path
    predictions = [f"results/{run['predictions']}" for run in read_results()["runs"] if "per_source" not in run]
    recipes = [f"recipes/{name}.yaml" for name in recipe_names()]
    yield from ((f"assets/{name}", assets() / name) for name in (*ASSETS, *predictions, *recipes))
    yield "LICENSE", assets().parent / "LICENSE"


def _requirements() -> str:
    """Our ranges and the tested releases in one list, since a Space installs no second file."""
    ranges = (assets().parent / "requirements.txt").read_text(encoding="utf-8")
    # The Hub checks the torch line against ZeroGPU's list before it builds, and our range reaches past that list.
    ranges = regex.sub(r"(?m)^torch[<>=].*", f"torch=={TORCH}", ranges)
    return ranges + "".join(f"{pin}\n" for pin in _tested_releases() if not regex.match(LEFT_TO_THE_HUB, pin))


def _tested_releases() -> list[str]:
    """Those that a Space needs, which end at the first empty line."""
    constraints = (assets().parent / "constraints.txt").read_text(encoding="utf-8")
    return [line for line in constraints.partition("\n\n")[0].splitlines() if not line.startswith("#")]


def _readme() -> str:
    backbones = [*Checkpoint.open().config.distinct_backbones, *models.BACKBONES]
    settings = {
        "title": "Postlens",
        "emoji": "🔍",
        "short_description": "What fake-news detectors make of a post, and why",
        "sdk": "gradio",
        "sdk_version": next(pin.split("==")[1] for pin in _tested_releases() if pin.startswith("gradio==")),
        "python_version": PYTHON,
        "app_file": "app.py",
        "license": "mit",
        "models": [backbone.id for backbone in backbones],
        "preload_from_hub": [f"{each.id} {','.join(PRELOADED)} {each.revision}" for each in backbones],
    }
    return f"---\n{yaml.safe_dump(settings, sort_keys=False, allow_unicode=True)}---\n{ABOUT}"
