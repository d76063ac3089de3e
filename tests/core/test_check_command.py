import json
import sys

import pytest

from gptcore import cli

SMALL = """
from tests.zoo.homework import Homework, nn
print("hello")

def make_model(vocab_size):
    model = Homework()
    model.pos, model.out = nn.Embedding(16, 64), nn.Linear(64, vocab_size)
    return model
"""
MISSHAPEN = """from torch import nn
class Mine(nn.Module):
    def __init__(self):
        super().__init__()
        self.table, self.head = nn.Embedding(65, 8), nn.Linear(9, 65)
    def forward(self, ids):
        return self.head(self.table(ids))
"""


@pytest.fixture
def check(tmp_path, capsys, monkeypatch):
    for name in ("argv", "path"):
        monkeypatch.setattr(sys, name, list(getattr(sys, name)))
    monkeypatch.setattr(sys, "dont_write_bytecode", sys.dont_write_bytecode)

    def run(source, name, *options):
        (tmp_path / "homework.py").write_text(source)
        with pytest.raises(SystemExit) as ended:
            cli.main(["check", f"{tmp_path}/homework.py{name}", *options])
        return ended.value.code, capsys.readouterr().out

    return run


def test_a_correct_model_with_a_short_context_passes_and_its_prints_stay_out(check):
    status, printed = check(SMALL, ":make_model", "--json")
    assert (status, json.loads(printed)["findings"]) == (0, [])
    assert json.loads(printed)["batch"] == "4 × 16 characters of Tiny Shakespeare"


def test_a_bug_is_printed_and_sets_the_exit_status(check):
    status, printed = check("from tests.zoo import BUGGY\nm = BUGGY['no activation'][0]()", ":m")
    assert status == 1
    assert "✗ A feed-forward has no activation\n    Where: stack.0.net, stack.1.net" in printed


@pytest.mark.parametrize(
    ("source", "line", "evidence"),
    [
        ("x = 1\nimport nothing_here", "homework.py:2", "ModuleNotFoundError"),
        ("x = 1\n\ndef Mine(:", "homework.py:3", "SyntaxError"),
        ("import sys\nsys.exit(0)", "homework.py:2", "SystemExit"),
        ("Other = 1", "homework.py", "nothing called Mine"),
        ("def Mine(): pass", "homework.py", "not NoneType"),
        (MISSHAPEN, "homework.py:7", "shapes cannot be multiplied"),
    ],
)
def test_a_broken_file_is_a_finding_with_its_line(check, source, line, evidence):
    status, printed = check(source, ":Mine", "--json")
    (finding,) = json.loads(printed)["findings"]
    assert (status, finding["line"]) == (1, line)
    assert evidence in finding["evidence"]


@pytest.mark.parametrize("arguments", [[""], ["x:m"], [":m", "--context", "0"]])
def test_a_wrong_command_is_not_blamed_on_the_student(check, arguments):
    assert check("", *arguments) == (2, "")
