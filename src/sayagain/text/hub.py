"""Pretrained models, from the Hugging Face hub or a folder."""

from pathlib import Path

from huggingface_hub import hf_hub_download

from sayagain.errors import UserError


def model_file(model: str, name: str, setting: str) -> Path:
    """The local path of one of a model's files. `setting` is the key that names the model."""
    if (local := Path(model) / name).is_file():
        return local
    try:
        return Path(hf_hub_download(model, name))
    except Exception as error:  # The hub's errors share no base class.
        raise UserError(
            f"cannot get {name} of {model} ({type(error).__name__}). Check the connection to "
            f"huggingface.co, or set {setting} in params.yaml to a folder that holds the model."
        ) from None
