from pathlib import Path

import nbformat
from nbclient import NotebookClient

NOTEBOOK = Path(__file__).parents[2] / "examples" / "quickstart.ipynb"


def test_the_example_runs_in_a_real_kernel(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    text = NOTEBOOK.read_text().replace("minutes=1", "trials=1")  # So that no clock decides.
    notebook = NotebookClient(nbformat.reads(text, 4), timeout=600).execute()
    _, fit, summary, plot, _, loaded = (c.outputs for c in notebook.cells if "outputs" in c)

    (progress,) = (output.data["text/plain"] for output in fit if "data" in output)
    neurons, verdict, score = eval(summary[0].data["text/plain"])
    assert progress.startswith("Searched for") and f"Best: {neurons} hidden neuron" in progress
    assert verdict != "missed" and score > 0.9
    assert "image/png" in plot[0].data and loaded[-1].data["text/plain"] == "array([2, 8, 2, 6, 6])"
    assert [output.text for output in fit if output.get("name") == "stderr"] == []
    assert sorted(path.name for path in tmp_path.iterdir()) == ["digits", "ipython"]
