import pytest

from reports import typed
from reports.formats import render
from reports.prose import literal
from tests.reports.specimen import specimen


def marked(text, own=()):
    spans = typed.spans(literal(text), frozenset(own))
    return "".join(f"⟦{content}⟧" if kind == "math" else content for kind, content in spans)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("error at 1e100, k = d^(1/4)", "error at 1e100, ⟦k=d^{1/4}⟧"),
        ("not for sqrt(d)/5.", r"not for ⟦\sqrt{d}/5⟧."),
        ("error ≤ Q(c√I) + 0.05, truncated", r"error ≤ ⟦Q(c\sqrt{I})+0.05⟧, truncated"),
        ("k ≥ κ*√d erases it", r"⟦k\ge\kappa^*\sqrt{d}⟧ erases it"),
        ("d^(3/4)/sqrt(nα²)", r"⟦d^{3/4}/\sqrt{n\alpha^{2}}⟧"),
        ("gives n^-0.500, and", "gives ⟦n^{-0.500}⟧, and"),
        ("(12*a*(abs(z) + 1)^2 + 4)^2", r"⟦(12a(\lvert z\rvert+1)^{2}+4)^{2}⟧"),
        ("(1.5 log d + 2)^γ", r"⟦(1.5\,\log d+2)^{\gamma}⟧"),
        ("12*m2*gamma(3/4)", r"⟦12m_{2}\Gamma(3/4)⟧"),
        ("2*3^z", r"⟦2\cdot3^{z}⟧"),
        ("a/b*c", r"⟦a/b\cdot c⟧"),
        ("e^-(a + b)", "⟦e^{-(a+b)}⟧"),
        ("-4*z**3", "⟦-4z^{3}⟧"),
        ("scale*(z - shift)", r"⟦\mathrm{scale}\cdot(z-\mathrm{shift})⟧"),
        ("a non-linear d^2-fold gain", "a non-linear ⟦d^{2}⟧-fold gain"),
    ],
)
def test_a_typed_formula_is_typeset(text, expected):
    assert marked(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        *("d = 10,000 and 1/2", "a *half* of them", "the answer “x^2”", "my_name*z^2"),
        *("z^2y", "√n²", "√2π", "a^b^c", "[x]^2*y", "[x]/2*y", "(2 + z*-2)"),
        *("sqrt(" * 300, "a^(" * 600),
    ],
    ids=lambda text: text[:20],
)
def test_words_and_what_has_two_readings_stay_text(text):
    assert marked(text) == text


@pytest.mark.parametrize("format", ["html", "md"])
def test_a_verdict_is_typeset_but_not_the_users_name_or_label_in_it(format):
    report = specimen("a*b")
    claim = report.claims[0].model_copy(update={"reason": "At sqrt(d)/5, a*b prefers 10^3 or more."})
    changes = {"claims": (claim,), "figures": (), "input": {"p0": {"table": {"10^3 or more": "1"}}}}
    files = render(report.model_copy(update=changes), [format, "json"])
    text = files[f"report.{format}"].decode()
    assert r"\sqrt{d}/5" in text
    assert ", a*b prefers 10^3 or more." in text.replace(r"\*", "*")
    assert claim.reason in files["report.json"].decode()
