"""Rules about the source as a whole."""

import ast
import graphlib
import shutil
import subprocess
import sys

from benchmarks.harness import ROOT

NARROWER = """
from gptcore import Corpus, GPTConfig, load_model, save_model, training, views

corpus = Corpus.tiny_shakespeare()
model = training.train(GPTConfig(), corpus, steps=2).model
save_model(model, corpus.vocabulary, "narrow.safetensors")
print(sum(p.numel() for p in load_model("narrow.safetensors")[0].parameters()))
for view in (views.Diagram(), views.Parameters(), views.BlockShapes()):
    print(view.chart().finding, view.chart().svg)
"""


def test_a_change_to_model_py_reaches_the_figures_and_the_file(tmp_path):
    shutil.copytree(ROOT / "gptcore", tmp_path / "gptcore")
    (tmp_path / "assets").symlink_to(ROOT / "assets")
    source = tmp_path / "gptcore/model.py"
    source.write_text(source.read_text("utf-8").replace("4 * width", "2 * width"), "utf-8")
    command = [sys.executable, "-X", "utf8", "-c", NARROWER]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)

    saved, diagram, parameters, block = done.stdout.splitlines()
    total = 162_561 - 3 * (2 * 64 * 128 + 128)
    assert int(saved) == total
    assert f"{total:,} parameters" in diagram
    assert f"{total:,} parameters" in parameters
    assert ">128</tspan></tspan>, GELU" in diagram
    assert f"{2 * 64 * 128 + 128 + 64:,}" in diagram
    assert "widens to 128" in block
    assert ">256<" not in diagram + block


def imports():
    """What each module imports, anywhere in it."""
    files = [path for package in ("gptcore", "pages") for path in (ROOT / package).rglob("*.py")]
    names = {
        ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
        for path in files
    }
    graph = {name: set() for name in names}
    for name, path in names.items():
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import):
                graph[name] |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                inside = (f"{node.module}.{alias.name}" for alias in node.names)
                graph[name] |= {module if module in names else node.module for module in inside}
    return graph


def test_there_are_no_import_cycles():
    order = list(graphlib.TopologicalSorter(imports()).static_order())
    assert order.index("gptcore.model") < order.index("gptcore.views") < order.index("pages.train")


def test_only_the_pages_use_streamlit_and_only_one_file_its_internals():
    users = {
        (name, module)
        for name, modules in imports().items()
        for module in modules
        if module.startswith("streamlit")
    }
    assert {name for name, _ in users if name.startswith("gptcore")} == {"gptcore.cli"}
    inside = {name for name, module in users if module not in ("streamlit", "streamlit.web")}
    assert inside == {"pages.ui.streamlit_internals"}
    styled = [
        path for path in (ROOT / "assets").rglob("*.*s") if b"data-testid" in path.read_bytes()
    ]
    assert not styled
