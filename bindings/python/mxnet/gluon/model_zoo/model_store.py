"""Where the weights of pretrained models are kept."""

from pathlib import Path

from ...base import data_dir
from .._common import FilePath
from .._files import _get_repo_file_url

_SHORT_HASHES = {
    "resnet18_v1": "a0666292",
    "resnet34_v1": "48216ba9",
    "resnet50_v1": "0aee57f9",
    "resnet101_v1": "d988c13d",
    "resnet152_v1": "671c637a",
    "resnet18_v2": "a81db45f",
    "resnet34_v2": "9d6b80bb",
    "resnet50_v2": "ecdde353",
    "resnet101_v2": "18e93e4f",
    "resnet152_v2": "f2695542",
}


def _folder(root: FilePath | None) -> Path:
    return (Path(data_dir(), "models") if root is None else Path(root)).expanduser()


def short_hash(name: str) -> str:
    """Return the eight digits in the file name of the pretrained model `name`."""
    if name not in _SHORT_HASHES:
        raise ValueError(f"There are no pretrained weights for '{name}'")
    return _SHORT_HASHES[name]


def get_model_file(name: str, root: FilePath | None = None) -> str:
    """Return the path of the weights of the model `name`, which must be in the folder `root`.

    `root` is `models` under MXNET_HOME or `~/.mxnet` by default. Nothing is downloaded.
    """
    path = _folder(root) / f"{name}-{short_hash(name)}.params"
    if not path.is_file():
        archive = _get_repo_file_url("gluon/models", f"{path.stem}.zip")
        raise FileNotFoundError(f"Pretrained {name} needs the file {path}: unpack {archive} there")
    return str(path)


def purge(root: FilePath | None = None) -> None:
    """Delete every .params file in `root`, whose default is that of `get_model_file`."""
    for path in _folder(root).glob("*.params"):
        path.unlink()
