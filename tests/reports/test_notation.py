from reports import notation
from reports.record import Check, Lesson, Step, Term


def test_a_formula_is_cut_into_symbols():
    tex = r"\|u' - u\|_0 \le \operatorname{TV}(\hat p_j) \text{ for all } \varepsilon \leq \frac{\log d}{\pi}"
    expected = {r"\|", "u", r"\mathrm{TV}", r"\hat{p}", "j", r"\varepsilon", "d", r"\pi"}
    assert set(notation.symbols(tex)) == expected


def test_an_undefined_symbol_is_found_and_a_shared_one_is_listed(private_test_report):
    check = Check(kind="cited", passed=None, detail="")
    steps = (
        Step(
            title="Argue", text="Climb the ladder, for $k < d$.", general=r"\mathbb{E} W \le t", check=check
        ),
        Step(title="Try", role="check", text="$x$", check=check),
    )
    own = Term(name="largest score", symbols=("W(z)",), meaning="Of $s$.")
    lesson = Lesson(claim="c", title="", statement="", idea="", steps=steps, terms=(own,))
    glossary = tuple(
        Term(name=name, symbols=symbols, meaning="")
        for name, symbols in {"budget": ("k", "d"), "ladder": (), "window": ("W",), "mass": ("m(t)",)}.items()
    )
    report = private_test_report.model_copy(update={"glossary": glossary})
    assert notation.undefined(report, lesson) == {"t", "s"}
    assert [term.name for term in notation.shared_terms(report, lesson)] == ["budget", "ladder"]
