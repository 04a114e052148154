"""A call that 1.9.1 accepts gives the same values to the same parameters here.

So its parameters keep their names, positions and defaults. Optional ones may follow them, and a
required one may gain a default. What this library lacks altogether is shown in a warning.
"""

import re
import warnings
from itertools import takewhile

import pytest
import signature_probes
from signature_probes import NO_SIGNATURE, REQUIRED

# 1.9.1 generates these functions of mx.np from their operators.
BARE_OPERATORS = (
    "all|any|sometrue|a?max|a?min|sum|prod|product|cumsum|copy|diag|diagflat|diagonal|dot|moveaxis|"
    "repeat|reshape|roll|squeeze|trace|transpose"
)

# Patterns for whole lines of `differences`, each with the reason for it.
MEANT = {
    r"(gluon|contrib\.text)\.\S+: (embedding_)?root defaults to None, not .*": (
        "None is the same folder, found when it is needed so that MXNET_HOME may change."
    ),
    r"(gluon\.)?contrib\.\S*text\.\S+: (embedding_)?root defaults to None, not .*": (
        "None is the same folder under MXNET_HOME, as for the image datasets."
    ),
    r"gluon\.model_zoo\.\S+: ctx defaults to None, not cpu\(0\)": "None loads on cpu(0).",
    r"\S+\.convert_hybrid_block: ctx defaults to None, not gpu\(0\)": (
        "None keeps the block's devices, so that it works without a GPU."
    ),
    r"\S+\.initialize: (default_)?init defaults to None, not \[\"uniform\", {\"scale\": 0.07}\]": (
        "None is that initializer."
    ),
    r"gluon\.nn\.conv_layers\.\S+: layout defaults to None, not 'NCD?H?W'": (
        "Layers of all dimensions share their code, in which None puts the channels first."
    ),
    r"gluon\.nn\.conv_layers\.\S+: \w+ defaults to (\d), not \(\1(, \1)+\)": (
        "One number stands for the same on each axis."
    ),
    r"gluon\.nn\.\w+\.(SELU|GELU|Flatten)\.__init__: \*\*kwargs is missing": (
        "They name `prefix` and `params`, which are all that 1.9.1 takes there."
    ),
    r"\S+\.ModifierCell\.hybrid_forward: .*": "It only raises: subclasses define it.",
    r"base\.classproperty: only one of the two is a function": "A class, called the same way.",
    r"\S+\.from_numpy: array_cls defaults to None, not NDArray": "None is NDArray.",
    r"\S+\.(\w*NDArray|Symbol)\.diag: k defaults to _Null, not 0": "The operator's default is 0.",
    r"\w+\.op\.(BatchNorm_v1|IdentityAttachKLSparseReg): \w+ has moved": (
        "Their moving statistics are inputs, as BatchNorm's are, so that arrays can be given."
    ),
    r"\S+\.SparseEmbedding: (out|name|attr) has moved": (
        "It lists `deterministic`, which 1.9.1 takes only among its **kwargs."
    ),
    r"\S+\.quantized_rnn: (out|name|attr) has moved": (
        "It lists `quantized`, which 1.9.1 writes into files and takes only among its **kwargs."
    ),
    r"\S+\.linalg[._]potr[fi]: (out|name|attr) has moved": (
        "They list `lower`, which 1.9.1 takes only among its **kwargs."
    ),
    rf"(ndarray\.|symbol\.)?numpy\.({BARE_OPERATORS}): .*": "They have NumPy's signatures.",
    r"numpy\.ndarray\.\w+: \w+ is missing": "A method passes its arguments on to the function.",
    r"\S*numpy\.\w+: dtype defaults to None, not 'float32'": "None is float32.",
    r"\S*numpy\.(a?round_?|eye|nan_to_num|random\.multinomial|set_printoptions): .*kwargs.*": (
        "They name the options that have an effect."
    ),
    r"symbol\.numpy\.random\.rayleigh: scale defaults to 1, not 0": "As for arrays, and in NumPy.",
    r"symbol\.numpy_extension\.\S+: (attr is missing|(name|out) has moved)": (
        "One function serves arrays and symbols. It takes `attr` among its **kwargs."
    ),
    r"numpy_extension\.(constraint_check|nonzero|reshape): .*": (
        "They show the operators' own names and defaults, which are what 1.9.1 takes."
    ),
    r"numpy_op_fallback\.\S+: .*": "The module only lets 1.9.1's graphs load.",
}

FORWARDS_EVERYTHING = [("*args", REQUIRED), ("**kwargs", REQUIRED)]


def position(name, signature):
    """Where a parameter stands in a call, or None if it can be given only by name."""
    before = list(takewhile(lambda other: other != name, dict(signature)))
    return None if name == "**kwargs" or {"*", "*args"} & set(before) else len(before)


def differences(theirs, ours):
    """The ways in which a call that fits `theirs` may fail or mean something else with `ours`."""
    if NO_SIGNATURE in (theirs, ours):
        if theirs != ours:
            yield "only one of the two is a function"
        return
    if theirs == FORWARDS_EVERYTHING:
        return
    our_defaults = dict(ours)
    for name, default in theirs:
        if name == "*":
            continue
        if name not in our_defaults:
            yield f"{name} is missing"
        elif position(name, theirs) not in (None, position(name, ours)):
            yield f"{name} has moved"
        elif default not in (REQUIRED, our_defaults[name]):
            yield f"{name} defaults to {our_defaults[name]}, not {default}"
    for name, default in ours:
        if name[0] != "*" and default == REQUIRED and name not in dict(theirs):
            yield f"{name} is required"


def warn_of_absences(modules):
    lines = [f"no module {path}" for path, (_, ours) in modules.items() if ours is None]
    for path, (theirs, ours) in modules.items():
        lacking = theirs.keys() - ours.keys() if ours is not None else set()
        if names := sorted(name for name in lacking if name.rpartition(".")[0] not in lacking):
            lines.append(f"{path} lacks {', '.join(names)}")
    if lines:
        warnings.warn("\n".join(["not compared:", *lines]), stacklevel=1)


@pytest.fixture(scope="module")
def modules(oracle):
    """For each module of 1.9.1, its signatures and ours. Ours are None if we lack the module."""
    modules = {
        path.removeprefix("mxnet."): (
            oracle.ask(signature_probes.signatures, path, names),
            signature_probes.signatures(path, names),
        )
        for path, names in oracle.ask(signature_probes.public_names).items()
    }
    warn_of_absences(modules)
    return modules


@pytest.fixture(scope="module")
def found(modules):
    return [
        f"{path}.{name}: {difference}"
        for path, (theirs, ours) in modules.items()
        for name in theirs.keys() & (ours or {}).keys()
        for difference in differences(theirs[name], ours[name])
    ]


def test_every_difference_is_meant(found):
    unmeant = [line for line in found if not any(re.fullmatch(each, line) for each in MEANT)]
    assert not unmeant, "\n".join(sorted(unmeant))


@pytest.mark.parametrize("pattern", MEANT, ids=range(len(MEANT)))
def test_a_meant_difference_still_exists(found, pattern):
    assert any(re.fullmatch(pattern, line) for line in found)


def test_each_kind_of_name_is_compared(modules):
    for path, name in [
        ("gluon.nn.basic_layers", "Dense.__init__"),
        ("gluon.nn.basic_layers", "Dense.save_parameters"),
        ("ndarray.op", "Convolution"),
        ("symbol.symbol", "var"),
        ("model", "FeedForward.load"),
    ]:
        assert all(len(side[name]) > 1 for side in modules[path]), name


@pytest.mark.parametrize(
    ("ours", "expected"),
    [
        (lambda a, b=1: None, []),
        (lambda a=0, b=1.0, c=2, **kwargs: None, []),
        (lambda a, b=2: None, ["b defaults to 2, not 1"]),
        (lambda a, *, b=1: None, ["b has moved"]),
        (lambda a, c=0, b=1: None, ["b has moved"]),
        (lambda x, b=1: None, ["a is missing", "x is required"]),
    ],
)
def test_differences_are_found(ours, expected):
    theirs = signature_probes.signature(lambda a, b=1: None)
    assert list(differences(theirs, signature_probes.signature(ours))) == expected
