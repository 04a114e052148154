"""There are no parameter servers, and a process that is started as one is told so."""

import sys
from typing import NoReturn

from _mxnet import _capi

from ..base import MXNetError
from .kvstore import KVStore

__all__ = ["KVStoreServer"]


class KVStoreServer:
    """MXNet's server loop. Here the workers do the servers' work, so it cannot be run."""

    def __init__(self, kvstore: KVStore) -> None:
        self.kvstore = kvstore

    def run(self) -> NoReturn:
        """Raise NotImplementedError, which says how to start a job without servers."""
        raise NotImplementedError(
            "libmxnet has no parameter servers: start only the workers, with mpiexec"
        )


def _exit_unless_worker() -> None:
    """In MXNet, importing the package is all that a server or a scheduler does."""
    try:
        _capi.kvstore_check_role()
    except MXNetError as error:
        sys.exit(f"libmxnet: {error}")


_exit_unless_worker()
