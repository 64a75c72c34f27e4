"""The integer header gives NumPy's scores bit for bit, on every processor and for any input."""

from types import SimpleNamespace

import numpy as np
import pytest

from objectives.costs import sizes
from objectives.quantising import quantised
from studies.export.c_header import program
from studies.export.c_integer import conversions
from studies.export.c_report import section
from tests.support.devices import (
    CASES,
    UNO,
    classify,
    header_of,
    integer_case,
    link_for_cortex_m0,
    run,
    spec_of,
)

ENTRY = '#include "model.h"\nint entry(const int16_t *x) { return fewest_predict(x); }\n'


def extremes(integer):
    """Rows at the ends of int16, which drive each first neuron as far as it goes either way."""
    signs = np.sign(integer.layers[0].weights[:4].astype(int))
    return np.where(np.vstack([signs, -signs, signs[:1] * 0, signs[:1] * 0 + 1]) > 0, 32767, -32768)


# An Uno has no room for the wide case's rows.
@pytest.mark.parametrize(
    ("case", "target"),
    [(c, t) for c in CASES for t in ("host", "cortex-m0", "uno") if (c, t) != ("wide", "uno")],
)
def test_it_gives_the_same_scores_and_classes(case, target, tmp_path):
    network, x, spec = integer_case(case)
    network, x = quantised(network, x, spec), x[:25]
    integer = network.integer
    rows = np.vstack([integer.inputs.converted(x), extremes(integer)]).astype(np.int16)
    classes, scores = classify(tmp_path, header_of(network, spec), rows, target)
    assert scores.tolist() == integer.scores(rows).tolist()
    assert classes.tolist() == scores.argmax(axis=1).tolist()
    assert classes[:25].tolist() == network.predict(x).tolist()


@pytest.mark.parametrize("target", ["host", "fast-math", "cortex-m0"])
def test_it_converts_a_raw_row_as_predict_does(target, tmp_path):
    network, x, _ = integer_case("unlike")
    columns = [{"name": f"x{i}", "fill": 1.0, "offset": 0.0} for i in range(5)]
    columns[4] |= {"fill": 1.7e9 + 1, "offset": 1.7e9}
    spec = spec_of(columns, 3)
    network, x = quantised(network, x, spec), x[:40]
    x[0], x[1], x[2] = 1, 1e30, -1e30
    raw = x + np.array([0, 0, 0, 0, 1.7e9])
    raw[0] = np.nan
    _, scores = classify(tmp_path, header_of(network, spec), raw, target)
    assert np.array_equal(scores * network.integer.unit, network.logits(x))


def test_the_written_conversions_are_the_real_ones():
    network, x, spec = integer_case("unlike")
    network = quantised(network, x, spec)
    formulas = [conversion.split(";")[0] for _, conversion in conversions(network, spec)]
    assert formulas[:3] == ["value"] * 3
    by_hand = [eval(formula, {"value": x[:, i]}) for i, formula in enumerate(formulas)]
    assert np.abs(np.transpose(by_hand) - network.integer.inputs.converted(x)).max() <= 0.5


@pytest.mark.parametrize("optimising", ["-Os", "-O3"])
def test_it_links_nothing_and_stores_only_its_non_zero_weights(optimising, tmp_path):
    network, x, spec = integer_case("flags")
    network = quantised(network, x, spec)
    (tmp_path / "model.h").write_text(header_of(network, spec))
    flash, names = link_for_cortex_m0(tmp_path, ENTRY, optimising, "-Dfloat=!", "-Ddouble=!")
    assert {name for name in names if not name.endswith(("_end", "_start", "__"))} <= {
        *("entry", "fewest_neurons", "_edata", "_stack")
    }
    weights, costs = sizes(network, spec)["weights"], program(network, spec)
    assert costs[2:] == (2 * weights + 4 * (6 + 3), 2 * 6, weights)
    assert optimising == "-O3" or flash < costs.stored_bytes + 180


def test_the_report_gives_the_costs_and_keeps_names_as_text():
    network, x, _ = integer_case("linear")
    network.weights[0][:] = np.eye(6, 3)
    spec = spec_of([{"name": name, "fill": 7.0, "offset": 0.0} for name in "|bcdef"], 3)
    report = "\n".join(section(SimpleNamespace(trained=quantised(network, x, spec), spec=spec)))
    assert "| Bytes of weights, with their indices and biases | 18 |" in report
    assert "| `x[0]` | \\| | value; 7 if empty |" in report
    assert "| `x[5]` | f | not read |" in report


def test_its_weights_take_no_ram_on_an_uno(tmp_path):
    network, x, spec = integer_case("unlike")
    (tmp_path / "model.h").write_text(header_of(quantised(network, x, spec), spec))
    (tmp_path / "a.c").write_text(ENTRY + "int main(void) { return entry((int16_t *)256); }")
    run(tmp_path, "avr-gcc", "-std=c99", *UNO, "a.c", "-o", "a")
    assert run(tmp_path, "avr-size", "a").splitlines()[1].split()[1:3] == ["0", "0"]
