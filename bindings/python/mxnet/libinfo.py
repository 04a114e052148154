"""Where the library and its headers are, for programs that link against it."""

from pathlib import Path

from _mxnet import _capi

# Libraries choose their code paths by this, so it is the version whose interface is offered.
__version__ = "1.9.1"


def find_lib_path(prefix: str = "libmxnet") -> list[str]:
    """The path of the loaded library, or of another one in its folder, as a list of one."""
    return [_beside_library(f"{prefix}.so")]


def find_conf_path(prefix: str = "tvmop") -> list[str]:
    """The path of a .conf file in the library's folder, as a list of one."""
    return [_beside_library(f"{prefix}.conf")]


def find_include_path() -> str:
    """The folder that holds mxnet/c_api.h."""
    packaged = Path(_capi.__file__).with_name("include")
    return str(
        packaged if packaged.is_dir() else Path(__file__).resolve().parents[3] / "src/include"
    )


def _beside_library(name: str) -> str:
    path = Path(_capi.library_path()).resolve().with_name(name)
    if not path.is_file():
        raise RuntimeError(f"there is no file {path}")
    return str(path)
