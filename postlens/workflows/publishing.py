"""Uploading to the Hugging Face Hub: the steps that a checkpoint and a Space share, and a checkpoint's own."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import regex
from huggingface_hub import CommitOperationAdd, CommitOperationDelete, HfApi, get_token
from huggingface_hub.errors import HfHubHTTPError, HFValidationError, RepositoryNotFoundError
from huggingface_hub.utils import httpx, validate_repo_id

from postlens.detectors.checkpoint import CARD, FILES, Checkpoint
from postlens.errors import PostlensError
from postlens.training.card import model_card

log = logging.getLogger(__name__)
LOG_IN = "run `hf auth login` with a token that may write, or set HF_TOKEN"
REFUSALS = {
    401: f"The Hub refused your token; {LOG_IN}.",
    402: (
        "The Hub wants payment for this. CPU and dedicated GPU Spaces need a paid plan; a free account gets ZeroGPU "
        "once its e-mail address is verified and it is 30 days old."
    ),
    403: "Your token may not write to '{repo}'; check the name before the slash, and use a token that may write.",
    404: "The Hub has no '{repo}', nor a user or organisation of that name.",
}

Files = Mapping[str, Path | bytes]


def publish_checkpoint(folder: Path, repo: str, public: bool) -> str:
    """Returns the reference that `--checkpoint` takes. Only the checkpoint's own five files go."""
    check_name(repo)
    checkpoint = Checkpoint.open(folder)
    checkpoint.load_model()
    fresh_card = model_card(checkpoint.renamed(repo))  # which reads the predictions, as `training_files` does the rest
    if not checkpoint.training_files:
        raise PostlensError(f"'{folder}' does not say what it was trained on.")
    for backbone in checkpoint.config.backbones.distinct():
        if Path(backbone.id).is_absolute():
            log.warning("Its backbone is the folder '%s', so it will load only where that folder exists.", backbone.id)
    files: dict[str, Path | bytes] = {name: checkpoint.folder / name for name in FILES}
    if (checkpoint.folder / CARD).exists():  # It may have been edited.
        card = (checkpoint.folder / CARD).read_text(encoding="utf-8")
        files[CARD] = regex.sub(r"(?<=--checkpoint )\S+", repo, card).encode()
    else:
        files[CARD] = fresh_card.encode()
    with hub_session(repo) as api:
        open_repo(api, repo, "model", public)
        commit = upload(api, repo, "model", files)
    log.info("Published %s%s/%s.", "" if public else "privately, at ", api.endpoint, repo)
    return f"{repo}@{commit}"


def check_name(repo: str) -> None:
    try:
        validate_repo_id(repo)
    except HFValidationError as error:
        raise PostlensError(f"'{repo}' is not a name that the Hub accepts; write it as user/name.") from error
    if "/" not in repo:
        raise PostlensError(f"Write '{repo}' with its owner, as user/{repo}.")


@contextmanager
def hub_session(repo: str) -> Iterator[HfApi]:
    """A client with an accepted token, whose failures become sentences."""
    if not get_token():
        raise PostlensError(f"There is no Hugging Face token; {LOG_IN}.")
    try:
        api = HfApi()
        api.whoami()
        yield api
    except HfHubHTTPError as error:
        refusal = REFUSALS.get(error.response.status_code, "The Hub refused to take '{repo}'.").format(repo=repo)
        said = f" It said: {' '.join(error.server_message.split())}" if error.server_message else ""
        raise PostlensError(refusal + said) from error
    except (httpx.HTTPError, RuntimeError) as error:  # The client wraps a failed upload of a large file in the second.
        raise PostlensError("The Hugging Face Hub cannot be reached, or the upload broke off; try again.") from error


def open_repo(api: HfApi, repo: str, kind: str, public: bool, **settings: Any) -> bool:
    """Make the repo if need be, and say whether it is new. Nothing goes into a public one unless that was asked for."""
    try:
        is_private = api.repo_info(repo, repo_type=kind).private
    except RepositoryNotFoundError:
        api.create_repo(repo, repo_type=kind, private=not public, **settings)
        return True
    if not (public or is_private):
        raise PostlensError(f"'{repo}' exists and is public; add --public to upload to it.")
    if public and is_private:
        api.update_repo_settings(repo, repo_type=kind, private=False)
    return False


def upload(api: HfApi, repo: str, kind: str, files: Files, stale: Sequence[str] = ()) -> str:
    """One commit, so that the repo is never half-written. Returns its id."""
    changes: list[Any] = [*(CommitOperationAdd(*each) for each in files.items()), *map(CommitOperationDelete, stale)]
    return api.create_commit(repo, changes, commit_message="Upload with Postlens", repo_type=kind).oid
