"""Describes the public classes, methods and functions of whichever library is imported.

A signature is a list of (name, default), with stars in the names as in Python. Defaults are text.
"""

import importlib
import inspect
import pkgutil
import re
import sys

import mxnet as mx
import numpy as np

REQUIRED = "<required>"
NO_SIGNATURE = "<a class or a property>"

# The `__module__` of the functions in these modules of 1.9.1.
_HOMES_OF_OPERATORS = {"mxnet.ndarray.op": "ndarray", "mxnet.symbol.op": "symbol"}


def _text(default):
    if default is inspect.Parameter.empty:
        return REQUIRED
    if isinstance(default, type) and issubclass(default, np.generic):
        return repr(np.dtype(default).name)
    if isinstance(default, (list, tuple)):
        return f"({', '.join(map(_text, default))})"
    if isinstance(default, float) and default.is_integer():
        return repr(int(default))
    if isinstance(default, mx.init.Initializer):
        return default.dumps()
    if inspect.ismodule(default) or inspect.isroutine(default) or inspect.isclass(default):
        return default.__name__
    return re.sub(r" at 0x\w+", "", repr(default))


def signature(function, is_method=False):
    try:
        parameters = list(inspect.signature(function).parameters.values())
    except (TypeError, ValueError):  # written in C
        return [("*args", REQUIRED), ("**kwargs", REQUIRED)]
    if is_method and parameters and parameters[0].kind != parameters[0].VAR_POSITIONAL:
        del parameters[0]
    described = []
    for each in parameters:
        if each.kind == each.KEYWORD_ONLY and not any(name[0] == "*" for name, _ in described):
            described.append(("*", REQUIRED))
        name = {each.VAR_POSITIONAL: "*args", each.VAR_KEYWORD: "**kwargs"}.get(each.kind)
        described.append((name or each.name, _text(each.default)))
    return described


def _member(owner, name):
    stored, member = inspect.getattr_static(owner, name), getattr(owner, name)
    if not callable(member) or inspect.isclass(member):
        return NO_SIGNATURE
    return signature(member, not isinstance(stored, (staticmethod, classmethod)))


def _is_mxnets(value):
    return str(getattr(value, "__module__", "")).partition(".")[0] == "mxnet"


def _members(owner):
    """The names that a class defines, or inherits from another class of the library."""
    return {
        name
        for base in filter(_is_mxnets, owner.__mro__)
        for name in vars(base)
        if name[0] != "_" or name in ("__init__", "__call__")
    }


def _import(name):
    try:
        importlib.import_module(name)
    except ImportError:
        return None
    return sys.modules[name]


def public_names():
    """The classes, their members, and the functions that each public module defines."""
    found = {}
    for _, path, _ in pkgutil.walk_packages(mx.__path__, "mxnet.", onerror=lambda name: None):
        # A module called `setup` runs an installer when it is imported.
        module = None if re.search(r"\._|\.gen_|\.setup$", path) else _import(path)
        homes = (path, _HOMES_OF_OPERATORS.get(path, path))
        for name, value in vars(module).items() if module else ():
            if name[0] != "_" and callable(value) and getattr(value, "__module__", 0) in homes:
                members = sorted(_members(value)) if inspect.isclass(value) else []
                found.setdefault(path, []).extend([name, *(f"{name}.{each}" for each in members)])
    return found


def signatures(path, names):
    """The signatures of those `names` that the module has, or None if there is no such module."""
    module = _import(path)
    if module is None:
        return None
    found = {}
    for name in names:
        first, _, member = name.partition(".")
        value = getattr(module, first, None)
        if member and hasattr(value, member) and value is not None:
            found[name] = _member(value, member)
        elif value is not None and not member:
            found[name] = NO_SIGNATURE if inspect.isclass(value) else signature(value)
    return found
