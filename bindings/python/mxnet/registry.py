"""Look-up of subclasses by name, so that a string or JSON text can stand for an object."""

import json
import warnings
from collections.abc import Callable
from typing import Any, Protocol, TypeVar

_Class = TypeVar("_Class", bound=type)

_REGISTRY: dict[type, dict[str, type]] = {}


class _Register(Protocol):
    def __call__(self, klass: _Class, name: str | None = None) -> _Class: ...


class _Alias(Protocol):
    def __call__(self, *aliases: str) -> Callable[[_Class], _Class]: ...


def get_registry(base_class: type) -> dict[str, type]:
    """Return a copy of the table from lower-case names to registered subclasses of `base_class`."""
    return dict(_REGISTRY.get(base_class, {}))


def get_register_func(base_class: type, nickname: str) -> _Register:
    """Return a class decorator that registers subclasses of `base_class`.

    `nickname` is what messages call such an object, for example "metric".
    """
    classes = _REGISTRY.setdefault(base_class, {})

    def register(klass: _Class, name: str | None = None) -> _Class:
        """Make `klass` known to `create` as `name`, or as its own name. Case is ignored."""
        if not issubclass(klass, base_class):
            raise AssertionError(f"{klass.__name__} does not derive from {base_class.__name__}")
        key = (name or klass.__name__).lower()
        if key in classes:
            warnings.warn(
                f"the {nickname} {key!r} was {classes[key]!r} and is now {klass!r}", stacklevel=2
            )
        classes[key] = klass
        return klass

    return register


def get_alias_func(base_class: type, nickname: str) -> _Alias:
    """Return `alias`, where `@alias("a", "b")` gives a subclass of `base_class` further names.

    `nickname` is what messages call such an object.
    """
    register = get_register_func(base_class, nickname)

    def alias(*aliases: str) -> Callable[[_Class], _Class]:
        """Return a class decorator that registers its class under each of `aliases`."""

        def decorate(klass: _Class) -> _Class:
            for name in aliases:
                register(klass, name)
            return klass

        return decorate

    return alias


def get_create_func(base_class: type, nickname: str) -> Callable[..., Any]:
    """Return a function that builds registered subclasses of `base_class`.

    `nickname` is the keyword, or the key in a dict, that holds the class's name.
    """
    classes = _REGISTRY.setdefault(base_class, {})

    def create(*args: Any, **kwargs: Any) -> Any:
        """Build an object from its description.

        The description is a registered name followed by the constructor's arguments, a dict of
        those, JSON text of that dict or of `[name, arguments]`, or an object that is already built.
        """
        if args:
            description, args = args[0], args[1:]
        else:
            description = kwargs.pop(nickname)

        if isinstance(description, str) and not description.startswith(("[", "{")):
            if description.lower() not in classes:
                known = ", ".join(sorted(classes))
                raise AssertionError(f"unknown {nickname} {description!r}; choose from {known}")
            return classes[description.lower()](*args, **kwargs)

        if not isinstance(description, (base_class, dict, str)):
            raise AssertionError(f"cannot make a {nickname} from {description!r}")
        if args or kwargs:
            raise AssertionError(f"the {nickname} {description!r} takes no further arguments")
        if isinstance(description, base_class):
            return description
        parsed: Any = json.loads(description) if isinstance(description, str) else description
        if isinstance(parsed, dict):
            return create(**parsed)
        name, arguments = parsed
        return create(name, **arguments)

    return create
