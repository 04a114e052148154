"""The classes of the library's errors. `register` adds one."""

from .base import MXNetError, register_error

register = register_error


@register
class InternalError(MXNetError):
    """A fault in the library itself, and not in how it was called."""

    def __init__(self, msg: str) -> None:
        super().__init__(msg)
