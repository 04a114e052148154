"""Loggers with a coloured prefix that tells where and when a message arose."""

import logging
import warnings
from logging import CRITICAL, DEBUG, ERROR, INFO, NOTSET, WARNING

__all__ = ["CRITICAL", "DEBUG", "ERROR", "INFO", "NOTSET", "WARNING", "getLogger", "get_logger"]

_RED, _GREEN, _BLUE, _PLAIN = "\x1b[31m", "\x1b[32m", "\x1b[34m", "\x1b[0m"
_configured: set[str] = set()


class _Formatter(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:
        level = record.levelno
        colour = _RED if level >= WARNING else _GREEN if level >= INFO else _BLUE
        when = self.formatTime(record, "%m%d %H:%M:%S")
        where = f"{record.process} {record.pathname}:{record.funcName}:{record.lineno}"
        return f"{colour}{record.levelname[0]}{when} {where}]{_PLAIN} {record.message}"


def get_logger(
    name: str | None = None,
    filename: str | None = None,
    filemode: str | None = None,
    level: int = WARNING,
) -> logging.Logger:
    """The logger of this name. The first call for a name sets it up; the root is left as it is.

    It writes to standard error, or bare messages to `filename`, which by default is appended to.
    """
    logger = logging.getLogger(name)
    if name is not None and name not in _configured:
        handler: logging.Handler
        if filename:
            handler = logging.FileHandler(filename, filemode or "a")
        else:
            handler = logging.StreamHandler()
            handler.setFormatter(_Formatter())
        logger.addHandler(handler)
        logger.setLevel(level)
        _configured.add(name)
    return logger


def getLogger(
    name: str | None = None,
    filename: str | None = None,
    filemode: str | None = None,
    level: int = WARNING,
) -> logging.Logger:
    """The old name of `get_logger`."""
    warnings.warn("call get_logger in place of getLogger", DeprecationWarning, stacklevel=2)
    return get_logger(name, filename, filemode, level)
