"""Upload a checkpoint to the Hugging Face Hub. Deploying a Space reuses the upload steps."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal, NamedTuple

import regex
from huggingface_hub import CommitOperationAdd, CommitOperationDelete, HfApi, get_token
from huggingface_hub.errors import BadRequestError, HfHubHTTPError, HFValidationError, RepositoryNotFoundError
from huggingface_hub.utils import httpx, validate_repo_id

from postlens.detectors.checkpoint import CARD, FILES, REFERENCE, Checkpoint, shipped_names
from postlens.errors import PostlensError
from postlens.training.card import model_card

log = logging.getLogger(__name__)
LOG_IN = "run `hf auth login` with a token that may write, or set HF_TOKEN"
HTTP_ERRORS = {
    401: f"The Hub refused your token; {LOG_IN}.",
    402: (
        "The Hub wants payment for this. CPU and dedicated GPU Spaces need a paid plan; a free account gets up to two "
        "ZeroGPU Spaces, once its e-mail address is verified and it is 30 days old."
    ),
    403: "Your token may not write to '{repo}'; check the name before the slash, and use a token that may write.",
    404: "The Hub has no '{repo}', nor a user or organisation of that name.",
}

MARKER_FILES = {"model": REFERENCE, "space": "postlens/__init__.py"}  # identify a repo that Postlens wrote

Files = Mapping[str, Path | bytes]


class Uploaded(NamedTuple):
    commit: str
    is_new: bool


def publish_shipped(owner: str, public: bool) -> Iterator[str]:
    """Upload each shipped checkpoint as `owner/postlens-NAME`, and yield its `repo@commit`."""
    if "/" in owner:
        raise PostlensError(f"With `all`, give only the user or organisation, as {owner.partition('/')[0]}.")
    for name in shipped_names():
        yield publish_checkpoint(name, f"{owner}/postlens-{name}", public)


def publish_checkpoint(source: str, repo: str, public: bool) -> str:
    """Upload the checkpoint's five files and nothing else. Return the `repo@commit` that `--checkpoint` accepts."""
    check_name(repo)
    if not (source in shipped_names() or Path(source).is_dir()):  # `open` would look for it on the Hub.
        raise PostlensError(f"'{source}' is not a folder, `all`, or one of {', '.join(shipped_names())}.")
    checkpoint = Checkpoint.open(source)
    checkpoint.load_model()
    fresh_card = model_card(checkpoint.renamed(repo))  # This and `training_files` check that the files can be read.
    if not checkpoint.training_files:
        raise PostlensError(f"'{source}' does not say what it was trained on.")
    for backbone in checkpoint.config.distinct_backbones:
        if Path(backbone.id).is_absolute():
            log.warning("Its backbone is the folder '%s', so it will load only where that folder exists.", backbone.id)
    files: dict[str, Path | bytes] = {name: checkpoint.folder / name for name in FILES}
    if (checkpoint.folder / CARD).exists():  # It may have been edited.
        card = (checkpoint.folder / CARD).read_text(encoding="utf-8")
        files[CARD] = regex.sub(r"(?<=--checkpoint )\S+", repo, card).encode()
    else:
        files[CARD] = fresh_card.encode()
    with hub_session(repo) as api:
        commit = upload(api, repo, "model", files, public).commit
    log.info("Published at %s/%s, %s.", api.endpoint, repo, "for anyone" if public else "for you alone")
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
    """Yield an authenticated client, and turn its errors into readable `PostlensError`s."""
    if not get_token():
        raise PostlensError(f"There is no Hugging Face token; {LOG_IN}.")
    try:
        api = HfApi()
        api.whoami()
        yield api
    except HfHubHTTPError as error:
        refusal = HTTP_ERRORS.get(error.response.status_code, "The Hub refused to take '{repo}'.").format(repo=repo)
        said = f" It said: {' '.join(error.server_message.split())}" if error.server_message else ""
        raise PostlensError(refusal + said) from error
    except (httpx.HTTPError, RuntimeError) as error:  # A failed upload of a large file raises RuntimeError.
        raise PostlensError("The Hugging Face Hub cannot be reached, or the upload broke off; try again.") from error


def upload(
    api: HfApi, repo: str, kind: Literal["model", "space"], files: Files, public: bool, **settings: Any
) -> Uploaded:
    """Upload in one commit, so that the repo is never half-written. `settings` apply only if the repo is created."""
    try:
        was_private, existing = api.repo_info(repo, repo_type=kind).private, api.list_repo_files(repo, repo_type=kind)
    except RepositoryNotFoundError:
        api.create_repo(repo, repo_type=kind, private=not public, **settings)
        was_private, existing = not public, None
    if not (public or was_private):
        raise PostlensError(f"'{repo}' exists and is public; add --public to upload to it.")
    if existing and MARKER_FILES[kind] not in existing and set(existing) - {".gitattributes", CARD}:
        raise PostlensError(f"'{repo}' holds something other than Postlens's files; choose another name.")
    our_folders = tuple({f"{name.partition('/')[0]}/" for name in files})
    stale = [
        CommitOperationDelete(name) for name in existing or [] if name.startswith(our_folders) and name not in files
    ]
    changes: list[Any] = [*(CommitOperationAdd(*item) for item in files.items()), *stale]
    try:
        commit = api.create_commit(repo, changes, commit_message="Upload with Postlens", repo_type=kind).oid
    except ValueError as error:
        if not isinstance(error.__cause__, BadRequestError):  # That cause means that the front matter was rejected.
            raise
        faults = "; ".join(line.removeprefix("- ").rstrip(".") for line in str(error).splitlines()[1:])
        raise PostlensError(f"The Hub rejects the front matter of {CARD}: {faults}.") from error
    if public and was_private:
        api.update_repo_settings(repo, repo_type=kind, private=False)
    return Uploaded(commit, is_new=existing is None)
