"""The examples in Scala, Java, Perl, R and Julia, as the pages show them. `make test-bindings`
runs these, and gives the command of each language in the environment."""

import functools
import os
import subprocess
from pathlib import Path

import pytest
from page_blocks import ROOT, blocks_of, pages_with

from gen import plain
from gen.dtype_rules import Rules
from gen.load import load
from gen.site import examples, operators, snippets

# A function that prints each output on a line, as `number | shape | elements`; and an example in a
# scope of its own, which then calls it.
PROGRAMS = {
    "scala": (
        """def show(number: Int, result: NDArrayFuncReturn): Unit = result.arr.foreach { x =>
          println(s"$number|${x.shape.toArray.mkString(" ")}|${x.toFloat64Array.mkString(" ")}")
        }""",
        "def example{0}(): Unit = {{\n{1}\nshow({0}, result)\n}}\nexample{0}()",
    ),
    "perl": (
        """use v5.36;
        sub show ($number, $result) {
          my @outputs = ref $result eq 'ARRAY' ? @$result : $result;
          say "$number|@{$_->shape}|@{[$_->aspdl->list]}" for @outputs;
        }""",
        "{{\n{1}\nshow({0}, $result);\n}}",
    ),
    "r": (
        """show <- function(number, result) for (x in c(result)) {
          cat(number, "|", rev(dim(x)), "|", sprintf("%.17g", as.double(x)), "\\n")
        }""",
        "local({{\n{1}\nshow({0}, result)\n}})",
    ),
    "julia": (
        """report(number, result) = for x in (result isa NDArray ? [result] : result)
          elements = copy(mx.Op.cast(vec(x), dtype=Float64))
          println(number, "|", join(reverse(size(x)), " "), "|", join(elements, " "))
        end""",
        "let\n{1}\nreport({0}, result)\nend",
    ),
}


def shell(command, *arguments):
    words = ["bash", "-c", f'{os.environ[command]} "$@"', "bash", *arguments]
    return subprocess.check_output(words, text=True)


def run(language, program):
    if language == "scala":
        program = f"object Example {{\ndef main(args: Array[String]): Unit = {{\n{program}\n}}}}"
    file = Path(f"Example.{language}")
    file.write_text(program)
    if language == "scala":
        shell("RUN_JAVA", "scala.tools.nsc.Main", "-usejavacp", file)
        return shell("RUN_JAVA", "Example")
    return shell(f"RUN_{language.upper()}", file)


@functools.cache
def shown_examples():
    spec = load(ROOT / "spec/ops")
    rules, ops = Rules(spec), [op for ops in operators.public(spec).values() for op in ops]
    return [shown for op in ops if not op.is_numpy for shown in examples.of(op, rules)]


@pytest.mark.parametrize("language", snippets.BINDINGS)
def test_operators(language, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shown, (printer, scope) = shown_examples(), PROGRAMS[language]
    parts = [scope.format(number, each.sources[language]) for number, each in enumerate(shown)]
    printed = run(language, "\n".join([snippets.LANGUAGES[language].imports, printer, *parts]))
    outputs = [[] for _ in shown]
    for line in printed.splitlines():
        number, shape, elements = (part.split() for part in line.split("|"))
        outputs[int(*number)].append(plain.Values([*map(int, shape)], [*map(float, elements)]))
    pairs = zip(shown, outputs, strict=True)
    assert [(each.label, found) for each, found in pairs if not each.agrees(found)] == []


@pytest.mark.parametrize(
    ("language", "page"),
    [(name, page) for name in (*snippets.BINDINGS, "java") for page in pages_with(name)],
    ids=lambda value: getattr(value, "name", value),
)
def test_page(language, page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    blocks = [block for block in blocks_of(page, language) if not block.is_marked]
    run(language, "\n".join(block.source for block in blocks))
