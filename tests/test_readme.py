"""The manual's commands and programs run, and its links lead somewhere.

Every command is checked against the parser. Those in `sh` blocks also run, in the order of their
page, unless they have placeholders. Data that a page only names is made up, and is small.
"""

import argparse
import ast
import builtins
import re
import shlex
import symtable
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from gatewood.cli import build_parser, main
from gatewood.models.data.pictures import write_pictures

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)

BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)
PLACEHOLDER = re.compile(r"[\[|]|\b(MODEL|DATA|DIR|FILE|B|N)\b")
NEEDS_BOARD = re.compile(
    r"gatewood (run|emulate|load)|--flash|--check-only|\b(Device|flash|Client)\("
)


def commands(text, program):
    lines = text.replace("\\\n", " ").splitlines()
    return [re.sub(r"\s+(#|> ).*", "", line) for line in lines if line.startswith(f"{program} ")]


def mentioned(page, program):
    """The program's commands, whether in blocks or within sentences."""
    text = page.read_text()
    spans = re.findall(r"`([^`]+)`", BLOCK.sub("", text))
    snippets = [code for _, code in BLOCK.findall(text)] + [" ".join(s.split()) for s in spans]
    return commands("\n".join(snippets), program)


def unknown_words(command):
    """The subcommands and options of a command line that `gatewood` does not have."""
    parser, words = build_parser(), command.split()[1:]
    while words and re.fullmatch("[a-z]+", words[0]):
        kinds = [a.choices for a in parser._actions if isinstance(a, argparse._SubParsersAction)]
        if not kinds:
            break
        if words[0] not in kinds[0]:
            return words[:1]
        parser = kinds[0][words.pop(0)]
    options = re.findall(r"(?<![\w-])--?[a-z][\w-]*", " ".join(words))
    return [option for option in options if option not in parser._option_string_actions]


def make_up(path, target):
    """Rows or pictures that any kind of model can learn from, unless the page has made them."""
    rng = np.random.default_rng(0)
    x = rng.integers(0, 8, (80, 4))
    y = (x[:, 0] > 3) + 2 * (x[:, 1] > 3)
    if path.exists():
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".npz":
        np.savez(path, x=x, y=y)
    elif path.suffix:
        pd.DataFrame(x, columns=list("abcd")).assign(**{target: y}).to_csv(path, index=False)
    else:
        write_pictures(rng.random((3, 4, 4)) > 0.5, path)


def run_command(command, target):
    words = shlex.split(command)[1:]
    args = build_parser().parse_args(words)
    if NEEDS_BOARD.search(command) or getattr(args, "image", None):
        return
    for name in "data", "vectors":
        if path := getattr(args, name, None):
            make_up(Path(path), target)
    if getattr(args, "model", None) and not args.model.exists():
        make_up(Path("earlier.csv"), target)
        assert main(["train", "aln", "earlier.csv", "-o", str(args.model)]) == 0
    assert main([*words, "--dry-run"] if words[0] == "flash" else words) == 0, command
    assert getattr(args, "output", Path()).exists()


def free_names(code):
    """The names that a program reads but leaves to its reader to define."""
    symbols = symtable.symtable(code, "example", "exec").get_symbols()
    free = {s.get_name() for s in symbols if not (s.is_assigned() or s.is_imported())}
    return free - set(dir(builtins))


def run_program(code, names, target):
    """Of a fragment, only the imports can be run."""
    tree = ast.parse(code)
    # The cocotb runner's example needs a wrapper, and rtl/test_own_design.py runs it with one.
    if NEEDS_BOARD.search(code) or "get_runner" in code or free_names(code) - set(names):
        tree.body = [node for node in tree.body if isinstance(node, ast.Import | ast.ImportFrom)]
    else:
        for name in re.findall(r'"(\w+\.(?:csv|npz))"', code):
            make_up(Path(name), target)
    exec(compile(tree, "example", "exec"), names)


@each_page
def test_commands_and_options_exist(page):
    assert not {
        line: words for line in mentioned(page, "gatewood") if (words := unknown_words(line))
    }
    targets = re.findall(r"^([a-z-]+):", (ROOT / "Makefile").read_text(), re.MULTILINE)
    assert {line.split()[1] for line in mentioned(page, "make")} <= set(targets)
    for line in mentioned(page, "python"):
        assert line.split()[1].startswith("-") or (ROOT / line.split()[1]).exists()


def test_a_stale_command_would_be_found():
    assert unknown_words("gatewood train aln DATA [--luts N] [--gates N]") == ["--gates"]
    assert unknown_words("gatewood train bayes DATA") == ["bayes"]


@each_page
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text, names = page.read_text(), {}
    for language, code in BLOCK.findall(text):
        named = re.search(r'(?:--target |target="|split_target\(table, ")(\w+)', code)
        target = named[1] if named else "label"
        if language == "python":
            run_program(code, names, target)
        # flows/test_walk.py runs the commands that start from a sensor.
        elif language == "sh" and "gatewood record" not in code:
            for command in commands(code, "gatewood"):
                if not PLACEHOLDER.search(command):
                    run_command(command, target)


def test_the_readme_s_first_program_learns(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    blocks = BLOCK.findall(PAGES[0].read_text())
    exec(next(code for language, code in blocks if language == "python"), {})
    assert float(capsys.readouterr().out) > 0.85
    assert Path("build/core/manifest.json").exists()


@each_page
def test_links(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings
            ]
