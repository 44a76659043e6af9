"""Fetches the model's files once, into Hugging Face's cache."""

import logging
import os
from pathlib import Path

from jurat.errors import UnavailableError

REPOSITORY = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"
REVISION = "6f5cf0a2b59cabb106aca4c287eed12e357e90eb"

_FILES = ("config.json", "tokenizer.json", "model.safetensors")

logger = logging.getLogger(__name__)


def model_folder() -> Path:
    """Touches the network only if a file is missing. JURAT_JUDGE_MODEL names a ready folder."""
    if chosen := os.environ.get("JURAT_JUDGE_MODEL"):
        if missing := [name for name in _FILES if not Path(chosen, name).is_file()]:
            raise UnavailableError(f"JURAT_JUDGE_MODEL is {chosen}, which lacks {missing[0]}.")
        return Path(chosen)
    # The library reads this when it is imported.
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    import huggingface_hub as hub

    cached = [hub.try_to_load_from_cache(REPOSITORY, name, revision=REVISION) for name in _FILES]
    if all(isinstance(path, str) for path in cached):
        return Path(str(cached[0])).parent
    logger.info("Downloading the judge's model once (380 MB): %s", REPOSITORY)
    # Its own retry warnings would bury the one line that says what to do.
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    try:
        paths = [hub.hf_hub_download(REPOSITORY, n, revision=REVISION, token=False) for n in _FILES]
    except Exception as error:
        cause = getattr(error, "strerror", None) or "the hub is out of reach"
        raise UnavailableError(
            f"The judge's model could not be downloaded ({cause}):"
            " allow access to huggingface.co, set JURAT_JUDGE_MODEL to a folder that holds"
            f" {REPOSITORY}, or serve with --judge off."
        ) from error
    return Path(paths[0]).parent
