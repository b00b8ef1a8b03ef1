"""The rates of the user's p0, and both tables of the slides, derived again and set beside what is printed."""

from dataclasses import dataclass
from functools import cache
from itertools import product

from sympy import Expr, Min, Rational, S, Symbol, cancel, exp, log, oo

from reports.prose import literal
from reports.record import Block, Paragraph, Prose, Section, Table, Tex
from theory.claims.findings import Exhibit
from theory.claims.numbers import cell
from theory.distributions import Density, Distribution, MassFunction, j, z
from theory.kernel.absence import Missing
from theory.private.fit.exhibits.rate_corrections import corrections
from theory.private.fit.study import Study
from theory.private.rates.derivation import SETTINGS, Derivation, Rate
from theory.private.rates.rate_notation import NAMES, rate_tex, scale, support_tex
from theory.private.tails import classify
from theory.typeset import count, tex

a, b, c, d, k, beta = (Symbol(name, positive=True) for name in ("a", "b", "c", "d", "k", "beta"))
eta = Symbol("eta", real=True)


@dataclass(frozen=True)
class Printed:
    """One row of a table on the slides. Nothing is derived from `rates`, which are only compared with."""

    name: Tex
    p0: Distribution
    rates: tuple[Rate, ...]


@dataclass(frozen=True)
class Entry:
    name: Tex
    setting: str
    norm: int
    printed: Rate
    derived: Rate

    @property
    def follows(self) -> bool:
        """Whether the two agree for every value of the parameters, in the logarithm too if one is printed."""
        parts = ["exponent", "size_power", *["log_power"] * (self.printed.log_power != 0)]
        differences = [getattr(self.printed, part) - getattr(self.derived, part) for part in parts]
        return all(not difference.has(Min) and cancel(difference) == 0 for difference in differences)


def _powers(*exponents: Expr) -> tuple[Rate, ...]:
    return tuple(Rate(exponent) for exponent in exponents)


DISCRETE_COLUMNS = (("noninteractive", 1), ("noninteractive", 2), ("interactive", 1), ("interactive", 2))
DISCRETE = (
    Printed(
        r"\mathrm{Unif}[d]",
        MassFunction(S.One, (S.One, d)),
        tuple(Rate(S.Half, size_power=Rational(quarters, 4)) for quarters in (3, 1, 2, 0)),
    ),
    Printed(
        r"j^{-1-\beta}",
        MassFunction(j ** (-1 - beta), (S.One, oo)),
        _powers(*(2 * beta / (4 * beta + shift) for shift in (3, 1, 2)), S.Half),
    ),
    Printed(
        r"j^\eta e^{-cj^\beta}",
        MassFunction(j**eta * exp(-c * j**beta), (S.One, oo)),
        tuple(Rate(S.Half, log_power=quarters / (4 * beta)) for quarters in (3, 1, 2, 0)),
    ),
)
CONTINUOUS_COLUMNS = (("noninteractive", 1), ("interactive", 1), ("nonprivate", 1))
_LIGHT = _powers(Rational(2, 7), Rational(1, 3), Rational(2, 5))
CONTINUOUS = (
    Printed(r"\mathcal{U}[a,b]", Density(S.Zero, (a, b)), _LIGHT),
    Printed(r"\mathcal{N}(0,1)", Density(-(z**2) / 2), _LIGHT),
    Printed(r"\mathrm{Beta}(a,b)", Density((a - 1) * log(z) + (b - 1) * log(1 - z), (S.Zero, S.One)), _LIGHT),
    Printed(
        r"\mathrm{Cauchy}(0,a)",
        Density(-log(a**2 + z**2)),
        _powers(Rational(2, 13), Rational(1, 5), Rational(2, 5)),
    ),
    Printed(
        r"\mathrm{Pareto}(a,k)",
        Density(-(k + 1) * log(z), (a, oo)),
        _powers(2 * k / (7 * k + 6), k / (3 * k + 2), 2 * k / (2 + 3 * k)),
    ),
)


@cache
def regenerate(table: tuple[Printed, ...], columns: tuple[tuple[str, int], ...]) -> tuple[Entry, ...]:
    """Derive every entry of a table from its p0, as for a user's. These limits need no time limit."""
    entries = []
    for line in table:
        derivation = Derivation(classify(line.p0), S.One if isinstance(line.p0, Density) else None)
        for (setting, norm), printed in zip(columns, line.rates, strict=True):
            derived = derivation.rate(setting, norm)
            assert isinstance(derived, Rate), derived
            entries.append(Entry(line.name, setting, norm, printed, derived))
    return tuple(entries)


def exhibit(study: Study) -> Exhibit:
    """Return the sections on rates."""
    introduction = Paragraph(
        text=r"Each entry is derived from the formula for $p_0$ by the same steps as yours, with "
        r"$\nu = n\alpha^2$. The slides give them up to logarithms. What is derived is the rate of a "
        "procedure: the slides' lower bounds, which say that no test does better, are not checked, and "
        r"the one for $j^{-1-\beta}$, non-interactive, $L_2$ is false as printed (see the corrections)."
    )
    blocks = (
        introduction,
        *_compared("Discrete distributions.", DISCRETE, DISCRETE_COLUMNS),
        *_compared("Lipschitz densities.", CONTINUOUS, CONTINUOUS_COLUMNS),
    )
    tables = Section(
        id="rate-tables", title="The slides' tables of rates, derived again", place="notes", blocks=blocks
    )
    return Exhibit(sections=(_own_rates(study), tables, corrections()))


def _own_rates(study: Study) -> Section:
    problem, derivation = study.problem, study.derivation
    sizes = () if problem.p0.parameters else problem.n[:3]
    rows, caveats = [], []
    for setting, norm in product(SETTINGS, (1,) if isinstance(problem.p0, Density) else (1, 2)):
        rate, nu = derivation.rate(setting, norm), scale(problem.p0, setting)
        formulas = ["—", "—"]
        if isinstance(rate, Rate):
            support = "—" if rate.support is None else f"${support_tex(rate.support, tex(nu))}$"
            formulas = [f"${rate_tex(rate, tex(nu))}$", support]
            caveats.append(literal(rate.caveat))
        values = [cell(study.support(setting, norm, users), 4) for users in sizes]
        rows.append((_column(setting, norm), *formulas, *values))
    tail = derivation.tail
    found = literal(tail.reason) if isinstance(tail, Missing) else f"$p_0$ has {literal(tail.text)}."
    text = (
        f"{found} The separation is the least distance that a procedure detects, up to constants, with "
        rf"${tex(scale(problem.p0, 'interactive'))} = n\alpha^2$ and $\alpha \le 1$. The effective support "
        f"is how much of $p_0$ it pays to look at. {' '.join(dict.fromkeys(caveats))}"
    )
    table = Table(
        id="rates",
        caption="The rates of this $p_0$. The non-private ones rest on a cited formula.",
        header=(
            "Setting",
            "Separation",
            "Effective support",
            *(f"at $n$ = {count(users)}" for users in sizes),
        ),
        rows=tuple(rows),
    )
    return Section(id="rates", title="Rates", blocks=(Paragraph(text=text.strip()), table))


def _compared(caption: str, table: tuple[Printed, ...], columns: tuple[tuple[str, int], ...]) -> list[Block]:
    entries = regenerate(table, columns)
    rows = []
    for line in table:
        own = [entry for entry in entries if entry.name == line.name]
        rows.append((f"${line.name}$", "printed", *(_written(e.printed, e.setting) for e in own)))
        marked = (_written(e.derived, e.setting) + ("" if e.follows else " **differs**") for e in own)
        rows.append(("", "derived", *marked))
    failures = [f"${e.name}$, {_column(e.setting, e.norm)}" for e in entries if not e.follows]
    verdict = f"{len(entries) - len(failures)} of the {len(entries)} entries follow."
    if failures:
        verdict += f" For some values of its parameters this one does not: {'; '.join(failures)}."
    header = ("$p_0$", "", *(_column(*column) for column in columns))
    return [Table(caption=f"{caption} {verdict}", header=header, rows=tuple(rows))]


def _column(setting: str, norm: int) -> Prose:
    return f"{NAMES[setting]}, $L_{norm}$"


def _written(rate: Rate, setting: str) -> Prose:
    return "${}$".format(rate_tex(rate, "n" if setting == "nonprivate" else r"\nu"))
