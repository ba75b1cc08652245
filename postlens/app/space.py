"""Deploying the app as a Hugging Face Space: choose the files, upload them, await the build, and test a verdict."""

import json
import logging
import time
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from importlib.resources import files as package_files
from pathlib import Path
from typing import Any, Self

import regex
import yaml
from huggingface_hub import HfApi, SpaceHardware, SpaceRuntime, SpaceStage, get_token
from huggingface_hub.utils import httpx

from postlens.checks.fact_checks import models
from postlens.detectors.checkpoint import FILES, Checkpoint
from postlens.errors import PostlensError
from postlens.experiments.results import read_results
from postlens.files import assets, check_new_folder, replacing
from postlens.hub import reaching
from postlens.photos.index import CATALOGUE, FINGERPRINTS, GRAPH
from postlens.training.publishing import Files, check_name, hub_session, upload
from postlens.training.recipe import recipe_names

log = logging.getLogger(__name__)
POLL_SECONDS, MAX_POLLS = 5, 24
BUILD_SECONDS, VERDICT_SECONDS, LOG_LINES = 45 * 60, 10 * 60, 30
READY_STAGES = (SpaceStage.RUNNING, "SLEEPING")  # A request wakes a sleeping Space.
TRIAL_TEXT, TRIAL_PHOTO = "Northern lights over the hills tonight", "examples/aurora.jpg"

ZERO_GPU = "zero-a10g"
PYTHON, TORCH = "3.12.12", "2.13.0"  # ZeroGPU supports only a few versions of each
# The Hub's builder chooses these, or limits them in ways that change. Gradio's version is set in the README.
PINNED_BY_THE_HUB = r"(?:torch|torchvision|setuptools|gradio|gradio-client|pydantic|pydantic-core)=="
PACKAGES = ("postlens", "bsean", "mfffnd")
CODE_PATTERNS = ("**/*.py", "**/static/*.css", "**/static/*.js", "**/templates/*.html")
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
    ),
    *(
        f"examples/{file}"
        for file in ("aurora.jpg", "chelsea.png", "coffee.png", "hubble_deep_field.jpg", "rocket.jpg")
    ),
)
PRELOADED = ("config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json")  # fetched at build time
SYSTEM_PACKAGES = "fonts-noto-cjk\n"  # for Chinese in a saved figure

APP_TEMPLATE = '''"""The entry point of this Space."""

import os
import sys

from postlens.cli import main

if __name__ == "__main__":
    if "SPACE_ID" in os.environ:  # Preloading can leave ~/.cache read-only.
        os.environ.setdefault("POSTLENS_CACHE", "/tmp/postlens")
    sys.argv[1:1] = {arguments!r}
    main()
'''
README_BODY = """
# Postlens

Drop in a social-media post, text and image, and see what multimodal fake-news detectors make of it, why, and how far
to trust them. They find patterns; they do not check facts. Each folder in `assets/checkpoints` has a model card with
figures, limits and the credits for its data.
"""


def await_build(api: HfApi, space: str, commit: str) -> None:
    runtime = _final_runtime(api, space, commit)
    if runtime.stage not in READY_STAGES:
        cause = " ".join((runtime.raw.get("errorMessage") or "").split())
        said = f" The Hub says: {cause}" if cause else ""
        raise PostlensError(f"The Space stopped at {runtime.stage}.{said}{_log_tail(api, space, runtime.stage)}")
    if runtime.raw.get("sha") not in (None, commit):
        raise PostlensError(f"The Space still runs an earlier upload; restart it at {api.endpoint}/spaces/{space}.")


def _final_runtime(api: HfApi, space: str, commit: str) -> SpaceRuntime:
    """Wait for the build of `commit`. At first the Hub still reports the old stage, with an earlier commit or none."""
    for _ in range(MAX_POLLS):
        try:
            runtime = api.wait_for_space(space, timeout=BUILD_SECONDS, poll_interval=POLL_SECONDS)
        except TimeoutError as error:
            raise PostlensError(f"The Space is still building; watch it at {api.endpoint}/spaces/{space}.") from error
        if runtime.raw.get("sha") == commit and runtime.stage != SpaceStage.NO_APP_FILE:  # We did upload app.py.
            break
        time.sleep(POLL_SECONDS)
    return runtime


def _log_tail(api: HfApi, space: str, stage: str) -> str:
    """The last lines of the log after a build or runtime error. At other stages the log is of an earlier upload."""
    lines: deque[str] = deque(maxlen=LOG_LINES)
    if stage in (SpaceStage.BUILD_ERROR, SpaceStage.RUNTIME_ERROR):
        with suppress(httpx.HTTPError):
            lines.extend(api.fetch_space_logs(space, build=stage == SpaceStage.BUILD_ERROR))
    return "\n".join(["\nIts log ends:", *map(str.rstrip, lines)]) if lines else ""


def check_verdict(api: HfApi, space: str) -> None:
    """Ask the Space for a verdict on a trial post, since RUNNING means only that its page is served.

    A public Space is asked as any visitor would ask it, without the token.
    """
    info = api.space_info(space)
    headers = {"Authorization": f"Bearer {get_token()}"} if info.private else {}
    with httpx.Client(base_url=f"{info.host}/gradio_api", headers=headers, timeout=60) as app:
        match _patiently_ask(app):
            case [{"verdict": _, "p_fake": _}]:
                log.info("The Space gave a verdict on a trial post.")
            case answer:
                cause = isinstance(answer, dict) and answer.get("error")
                raise PostlensError(
                    f"The Space runs but gave no verdict; see its log at {api.endpoint}/spaces/{space}."
                    + (f" The cause: {cause}" if cause else "")
                )


def _patiently_ask(app: httpx.Client) -> Any:
    """Return the app's answer or error. It retries, since the Hub's proxy may lag behind the stage RUNNING."""
    deadline, cause = time.monotonic() + VERDICT_SECONDS, "it did not answer in time."
    for _ in range(MAX_POLLS):
        try:
            for event, data in _ask(app):
                if event in ("complete", "error"):
                    return data
                if time.monotonic() > deadline:  # The app's heartbeats keep the client's timeout from firing.
                    break
        except httpx.HTTPStatusError as error:
            cause = f"its address answers with status {error.response.status_code}."
        except (httpx.HTTPError, ValueError, KeyError):
            cause = "the app cannot be reached at its address."
        if time.monotonic() > deadline:
            break
        time.sleep(POLL_SECONDS)
    return {"error": cause}


def _ask(app: httpx.Client) -> Iterator[tuple[str, Any]]:
    """Yield the events of one `/predict` call. It uses plain HTTP, since Gradio's client leaves a thread waiting."""
    photo = assets() / TRIAL_PHOTO
    [path] = app.post("upload", files={"files": (photo.name, photo.read_bytes())}).raise_for_status().json()
    post = [TRIAL_TEXT, {"path": path, "meta": {"_type": "gradio.FileData"}}]
    call = app.post("call/predict", json={"data": post}).raise_for_status().json()["event_id"]
    with app.stream("GET", f"call/predict/{call}") as response:
        event = ""
        for line in response.raise_for_status().iter_lines():
            match line.split(": ", 1):
                case ["event", name]:
                    event = name
                case ["data", data]:
                    yield event, json.loads(data)


@dataclass(frozen=True)
class Plan:
    space: str
    public: bool
    hardware: str | None  # `None` requests ZeroGPU for a new Space, and leaves an existing one unchanged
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
            "app.py": APP_TEMPLATE.format(arguments=arguments),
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
    """Upload and build the Space, and return its URL once it has given a verdict."""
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
    """Yield (path in the Space, local path). An allow-list keeps stray files out, so a clone and a wheel agree."""
    for package in PACKAGES:
        root = Path(str(package_files(package)))
        for path in sorted(path for pattern in CODE_PATTERNS for path in root.glob(pattern) if not path.is_symlink()):
            if not path.is_relative_to(root / "benchmarks"):  # only a wheel has this inside the package
                yield f"{package}/{path.relative_to(root).as_posix()}", path
    predictions = [f"results/{run['predictions']}" for run in read_results()["runs"] if "per_source" not in run]
    recipes = [f"recipes/{name}.yaml" for name in recipe_names()]
    yield from ((f"assets/{name}", assets() / name) for name in (*ASSETS, *predictions, *recipes))
    yield "LICENSE", assets().parent / "LICENSE"


def _requirements() -> str:
    """Our version ranges and the tested pins in one file, since a Space installs no separate constraints file."""
    ranges = (assets().parent / "requirements.txt").read_text(encoding="utf-8")
    # The Hub checks the torch line against ZeroGPU's list before it builds, and our range reaches past that list.
    ranges = regex.sub(r"(?m)^torch[<>=].*", f"torch=={TORCH}", ranges)
    return f"{ranges}spaces\n" + "".join(
        f"{pin}\n" for pin in _tested_releases() if not regex.match(PINNED_BY_THE_HUB, pin)
    )


def _tested_releases() -> list[str]:
    """The pins that a Space needs: those in constraints.txt before its first empty line."""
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
        "preload_from_hub": [f"{backbone.id} {','.join(PRELOADED)} {backbone.revision}" for backbone in backbones],
    }
    return f"---\n{yaml.safe_dump(settings, sort_keys=False, allow_unicode=True)}---\n{README_BODY}"
