"""Where the weights of pretrained models are kept."""

import hashlib
import warnings
from pathlib import Path

from ...base import data_dir
from .._common import FilePath
from .._files import _get_repo_file_url

_SHORT_HASHES = {
    "alexnet": "44335d1f",
    "densenet121": "f27dbf2d",
    "densenet161": "b6c8a957",
    "densenet169": "2603f878",
    "densenet201": "1cdbc116",
    "inceptionv3": "ed47ec45",
    "mobilenet0.25": "9f83e440",
    "mobilenet0.5": "8e9d539c",
    "mobilenet0.75": "529b2c7f",
    "mobilenet1.0": "6b8c5106",
    "mobilenetv2_0.25": "ae8f9392",
    "mobilenetv2_0.5": "aabd26cd",
    "mobilenetv2_0.75": "e2be7b72",
    "mobilenetv2_1.0": "36da4ff1",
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
    "squeezenet1.0": "264ba497",
    "squeezenet1.1": "33ba0f93",
    "vgg11": "dd221b16",
    "vgg11_bn": "ee79a809",
    "vgg13": "6bc5de58",
    "vgg13_bn": "7d97a06c",
    "vgg16": "e660d456",
    "vgg16_bn": "7f01cf05",
    "vgg19": "ad2f660d",
    "vgg19_bn": "f360b758",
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

    `root` is `models` under MXNET_HOME or `~/.mxnet` by default. Nothing is downloaded. It
    warns if the file's SHA-1 digest does not start with the digits in its name.
    """
    path = _folder(root) / f"{name}-{short_hash(name)}.params"
    if not path.is_file():
        archive = _get_repo_file_url("gluon/models", f"{path.stem}.zip")
        raise FileNotFoundError(f"Pretrained {name} needs the file {path}: unpack {archive} there")
    with path.open("rb") as file:
        if not hashlib.file_digest(file, "sha1").hexdigest().startswith(short_hash(name)):
            warnings.warn(f"{path} is not the published file: its SHA-1 differs", stacklevel=2)
    return str(path)


def purge(root: FilePath | None = None) -> None:
    """Delete every .params file in `root`, whose default is that of `get_model_file`."""
    for path in _folder(root).glob("*.params"):
        path.unlink()
