"""The results of an l0 run, laid out for reading: formulas, constants, divergences and errors."""

from collections.abc import Iterable, Iterator

from sympy import Expr, besseli, besselk

from numerics.estimates import Estimate
from numerics.l0 import window
from reports.prose import literal
from reports.record import Block, Equation, Paragraph, Section, Table
from theory.claims.findings import Exhibit
from theory.claims.numbers import Result, bracketed_cell, cell, decimal, has_digits
from theory.densities.derivatives import derivative
from theory.distributions import z
from theory.kernel.absence import Missing
from theory.kernel.enclosure import Enclosure
from theory.l0.exhibits.density_figures import density
from theory.l0.setting import CLASSIFIERS, DIVERGENCES
from theory.l0.study import Study
from theory.typeset import count, tex

LONGEST_FORMULA = 900
"""A longer formula, in characters of LaTeX, is left to the list of quantities."""


def formulas(study: Study) -> Exhibit:
    blocks: list[Block] = [
        Paragraph(text=r"The score $s = -\psi'$ of this noise, and the next two derivatives of $\psi$:"),
        _equation("s(z)", -derivative(study.density, 1)),
        _equation(r"\psi''(z)", derivative(study.density, 2)),
        _equation(r"\psi'''(z)", derivative(study.density, 3)),
    ]
    if study.regularity.verdicts["assumption-1"] == "refuted":
        blocks.append(
            Paragraph(text=r"These hold where $\psi$ is smooth; see Assumption 1 for where it is not.")
        )
    if forms := study.moment_forms:
        moment = r"Z^r" if forms.centre == 0 else rf"\left({tex(z - forms.centre).replace('z', 'Z')}\right)^r"
        blocks += [
            Paragraph(
                text=rf"Integrating by parts gives $I = -\mathbb{{E}}\,\psi''$, and Taylor's formula gives "
                rf"the divergence between the two labels as a polynomial in $\mu$. Here "
                rf"$m_r = \mathbb{{E}}\,{moment}$."
            ),
            _equation("I", forms.fisher),
            _equation(r"\mathrm{KL}", forms.kl),
        ]
    blocks += _closed_forms(study)
    if not study.symbolic:
        blocks += _constants(study)
    return Exhibit(
        (Section(id="noise", title="The noise and its constants", blocks=tuple(blocks)),),
        density(study.given),
    )


def divergences(study: Study) -> Exhibit:
    if study.integrals is None:
        return Exhibit()
    setting = study.given
    rows = [
        (
            count(d),
            *(cell(setting.divergence(id, d)) for id in DIVERGENCES),
            cell(setting.total("tv", d)),
            cell(setting.pinsker_budget(d)),
        )
        for d in study.problem.dimensions
    ]
    table = Table(
        id="divergences",
        caption=r"How far apart the two labels put one reading. $H^2$ is 1 minus the affinity. The coupling "
        r"attack needs about $d\,\mathrm{TV}$ changes, which Pinsker's inequality bounds by "
        r"$d\sqrt{\mathrm{KL}/2}$.",
        header=("$d$", "TV", "KL", "reverse KL", "$H^2$", r"$d\,\mathrm{TV}$", "Pinsker"),
        rows=tuple(rows),
    )
    return Exhibit((Section(id="divergences", title="Divergences and budgets", blocks=(table,)),))


def errors(study: Study) -> Exhibit:
    if study.integrals is None:
        return Exhibit()
    setting = study.given
    results = {
        (d, k): [
            *((setting.enclosed_error(name, d, k), setting.error(name, d, k)) for name in CLASSIFIERS),
            (setting.enclosed_optimum(d, k)[0], setting.lower_bound(d, k)[0]),
        ]
        for d, k in study.given.cells
    }
    blocks: list[Block] = [
        Paragraph(
            text="An adversary who sees the readings and the label rewrites $k$ of them. The **truncated** "
            "classifier drops the $k$ largest and smallest log-likelihood ratios; the **clipped** one caps "
            "them. With $k = 0$ both are the Bayes rule. No classifier at all has an error under the **lower "
            "bound**, so the optimum lies between it and the better of the two, and is never above 1/2."
        ),
        Table(
            id="errors",
            caption="Robust errors, and the error that the paper's coupling attack forces. A number that "
            "stands alone is proved to the digits shown. Where a bracket follows, the bracket is proved and "
            "the number is an estimate.",
            header=("$d$", "$k$", "truncated", "clipped", "lower bound", "coupling"),
            rows=tuple(
                (
                    count(d),
                    count(k),
                    *(bracketed_cell(*routes) for routes in row[:2]),
                    _lower_bound(*row[2]),
                    _probability(setting.coupling_error(d, k, tabled=True)),
                )
                for (d, k), row in results.items()
            ),
        ),
        *_why_missing("A dash is out of reach.", (both[1] for row in results.values() for both in row)),
        *_why_missing("Not every error is enclosed.", (both[0] for row in results.values() for both in row)),
        *_simulations(study),
        *_window(study),
    ]
    return Exhibit(
        (Section(id="errors", title="Errors at your dimensions and budgets", blocks=tuple(blocks)),)
    )


def _equation(name: str, expression: Expr) -> Block:
    if len(typeset := tex(expression)) <= LONGEST_FORMULA:
        return Equation(tex=f"{name} = {typeset}")
    return Paragraph(text=f"${name}$ is too long to set here; it stands in the list of quantities.")


def _closed_forms(study: Study) -> Iterator[Block]:
    forms = {r"\log A": study.closed_forms.log_normalizer, "I": study.closed_forms.fisher}
    if known := {name: form for name, form in forms.items() if form is not None}:
        bessel = any(form.has(besseli, besselk) for form in known.values())
        legend = r" With an index, $I_\nu$ and $K_\nu$ are the modified Bessel functions." * bessel
        yield Paragraph(text=f"This density has closed forms, which the self-check tests.{legend}")
        yield from map(_equation, known, known.values())


def _constants(study: Study) -> Iterator[Block]:
    values = {
        r"$\log A$": study.constant("log_normalizer"),
        "mean": study.constant("mean"),
        "variance": study.constant("variance"),
        "$I$": study.fisher,
        r"$\mathbb{E}|s|$": study.constant("mean_abs_score"),
        r"limit error $Q(c\sqrt{I})$": study.given.limit,
        r"$\kappa^* = c\,\mathbb{E}|s|/2$": study.given.critical_kappa,
    }
    yield Table(
        id="constants",
        caption=f"The constants of this noise, with $c = {tex(study.problem.c)}$.",
        header=("", "value", "basis"),
        rows=tuple(
            (name, literal(value.reason), "")
            if isinstance(value, Missing)
            else (name, cell(value, 30), value.basis)
            for name, value in values.items()
        ),
    )
    for note in dict.fromkeys(
        value.note for value in values.values() if isinstance(value, Enclosure) and value.note
    ):
        yield Paragraph(text=literal(note))


def _probability(value: Result) -> str:
    return "< 1e-30" if isinstance(value, Enclosure) and 0 < value.upper < 1e-30 else cell(value)


def _lower_bound(optimum: Enclosure | Missing, estimate: Result) -> str:
    if isinstance(optimum, Missing) or has_digits(optimum, 6):
        return bracketed_cell(optimum, estimate)
    proved = f"≥ {Enclosure(optimum.lower, optimum.lower).decimals(4)[1] if optimum.lower else 0}"
    return f"{cell(estimate)} [{proved}]" if isinstance(estimate, Estimate) and estimate.lower else proved


def _why_missing(lead: str, values: Iterable[Result]) -> Iterator[Block]:
    reasons = dict.fromkeys(value.reason for value in values if isinstance(value, Missing))
    if reasons:
        yield Paragraph(text=f"{lead} {literal(' '.join(list(reasons)[:4]))}")


def _simulations(study: Study) -> Iterator[Block]:
    rows = [
        (
            count(d),
            count(k),
            name if k else "Bayes",
            *(cell(found[route]) if route in found else "" for route in ("direct", "bulk")),
        )
        for d, k in study.given.cells
        for name in CLASSIFIERS[: 2 if k else 1]
        if (found := study.given.simulated(name, d, k))
    ]
    if rows:
        yield Table(
            id="errors-simulated",
            caption="The same errors simulated, with 99% intervals. The direct simulator draws every "
            "reading. The bulk simulator takes the sum of the untouched readings as normal, and its interval "
            "is widened by a bound on that bias.",
            header=("$d$", "$k$", "classifier", "direct", "bulk"),
            rows=tuple(rows),
        )


def _window(study: Study) -> Iterator[Block]:
    limits = (window.window_error, window.truncated_window_error)
    found = {
        kappa: [study.given.numeric(limit, float(kappa)) for limit in limits] for kappa in study.window_kappas
    }
    if not all(isinstance(optimal, Missing) for optimal, _ in found.values()):
        yield Table(
            id="window-limits",
            caption=r"Limits of the robust error at $k = \kappa\sqrt{d}$, as $d$ grows.",
            header=(r"$\kappa$", "optimal", "truncated"),
            rows=tuple((decimal(kappa), *map(cell, errors)) for kappa, errors in found.items()),
        )
