import json
import os
import signal
import subprocess
import sys
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from results import NAMES, X
from rich.cells import cell_len

import eigenpanel as ep
from eigenpanel.cli.as_json import json_value
from eigenpanel.cli.main import main

PROGRAM = [sys.executable, "-m", "eigenpanel"]
posix = pytest.mark.skipif(os.name != "posix", reason="needs signals and pseudo-terminals")


def run(*arguments, **options):
    return CliRunner().invoke(main, list(map(str, arguments)), prog_name="eigenpanel", **options)


@pytest.fixture
def file(tmp_path):
    X.to_csv(tmp_path / "returns.csv")
    return tmp_path / "returns.csv"


@pytest.mark.parametrize("name", main.commands)
def test_help_has_an_example_and_a_whole_summary(name):
    text = run(name, "-h", terminal_width=80).stdout
    assert f"Example:\n    eigenpanel {name} " in text
    assert max(map(len, text.splitlines())) <= 80
    assert (
        f"{main.commands[name].help.splitlines()[0]}\n" in run("--help", terminal_width=78).stdout
    )


def test_version():
    assert run("--version").stdout == f"eigenpanel, version {ep.__version__}\n"


@pytest.mark.parametrize(
    ("typed", "offered"), [("ro", "rolling"), ("pca --exp", "--export"), ("pca -k kai", "kaiser")]
)
def test_shell_completion(typed, offered):
    words = {"COMP_WORDS": f"eigenpanel {typed}", "COMP_CWORD": str(len(typed.split()))}
    assert f"plain,{offered}\n" in run(env=words | {"_EIGENPANEL_COMPLETE": "bash_complete"}).stdout


def test_slips_get_suggestions(file):
    assert "Did you mean 'regress'?" in run("regres", file).stderr
    assert "The command comes first" in run(file).stderr
    assert "Did you mean '_plain'?" in run("regress", file, "--target", "PLAN").stderr
    assert "Did you mean '_plain'?" in run("pca", file, "--exclude", "plain").stderr
    assert "Did you mean '_plain'?" in run("risk", file, "--hedge", "_plan").stderr


@pytest.mark.parametrize(
    "command", [["inspect"], ["pca", "-k", 6], ["regress", "--target", "金利"]]
)
def test_long_labels_are_folded_and_no_number_is(tmp_path, command):
    (X * -1e-7).rename(columns={"_plain": "十年物国債" * 9}).to_csv(file := tmp_path / "long.csv")
    tables = run(*command, file).stdout.split("\n\n", 1)[1]
    assert max(map(cell_len, tables.splitlines())) <= 80
    assert all(name in tables for name in NAMES[:3]) and "[red]" in tables and "…" not in tables
    assert not any(line.endswith(" ") for line in tables.splitlines())


def test_json_has_null_for_what_is_not_a_number(file):
    odd = {"a": np.array([1, np.nan, np.inf]), "b": np.float32("nan"), "c": pd.NaT}
    assert json_value(odd) == {"a": [1, None, None], "b": None, "c": None}
    text = run("rolling", file, "--window", 60, "-k", 1, "--json").stdout
    assert json.loads(text, parse_constant=pytest.fail)["scores"][0] == [None]


@posix
def test_a_terminal_gets_wrapped_sentences(file):
    ours, theirs = os.openpty()
    command, output = [*PROGRAM, "regress", file, "--target", "_plain"], b""
    settings = os.environ | {"COLUMNS": "60", "TERM": "dumb"}
    with subprocess.Popen(command, stdout=theirs, stderr=theirs, env=settings):
        os.close(theirs)
        with suppress(OSError), os.fdopen(ours, "rb", 0) as screen:  # Linux ends it with an error
            while piece := screen.read(4096):
                output += piece
    prose = output.decode().split("\r\n\r\n")[0].splitlines()
    assert max(map(len, prose)) <= 60
    sentence = run("regress", file, "--target", "_plain").stdout.splitlines()[1]
    assert len(sentence) > 100 and sentence in " ".join(map(str.strip, prose))


@posix
@pytest.mark.parametrize("options", [[], ["--json"]])
def test_a_closed_pipe_ends_it_quietly(file, options):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run(
        [*PROGRAM, "inspect", file, *options], stdout=writer, stderr=subprocess.PIPE
    )
    os.close(writer)
    assert (done.returncode, done.stderr) == (1, b"")


@posix
def test_ctrl_c_leaves_one_word_and_no_file(tmp_path):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(
        [*PROGRAM, "pca", "-", "-o", tmp_path / "page.html"],
        preexec_fn=lambda: signal.signal(
            signal.SIGINT, signal.SIG_DFL
        ),  # a background job ignores it
        **pipes,
    ) as process:
        process.stdin.write(b"1,2\n" * 500_000)  # more than a pipe holds, so it is reading by now
        process.send_signal(signal.SIGINT)
        assert process.communicate() == (b"", b"Interrupted.\n")
    assert process.returncode == 130 and not list(tmp_path.iterdir())
