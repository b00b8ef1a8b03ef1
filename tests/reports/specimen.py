"""A made-up report with every kind of block and layer, and text that tries to be more than text."""

import numpy as np

from reports.prose import literal
from reports.record import (
    Axis,
    Check,
    Claim,
    Equation,
    Exercise,
    Figure,
    FigureRef,
    Frame,
    KeyNumber,
    Layer,
    Lesson,
    Paragraph,
    Quantity,
    Report,
    Section,
    Step,
    Summary,
    Table,
    Term,
)

AWKWARD = (
    "</script><b>bold</b>",
    r"50%_&\input{x}",
    "=1+1",
    "\x1b[2J\x1b]0;title\x07[red]x[/red]",
    "$a^$ *b* `c` [d](e) | #f ~g~ {{ 7*7 }}",
    "Ёж 漢字 שלום ñ ő \u202e",
)
THIRTY_DIGITS = "4.05586944040370771011836842357"
LONG = (
    r"\log\frac{q(z-\mu)}{q(z+\mu)} = -2\mu\,\psi'(z) - \frac{\mu^3}{3}\,\psi'''(z) + O(\mu^5)"
    r" = 8\mu z^3 - 8\mu z + 8\mu^3 z, \qquad \mu = \frac{c}{\sqrt d}"
)
ALIGNED = (
    r"\begin{aligned} I &= \int_{-\infty}^{\infty} \psi'(z)^2 q(z)\,dz \\"
    r" &= \frac{12\,\Gamma\left(\frac34\right)}{\Gamma\left(\frac14\right)} \end{aligned}"
)


def figures(text):
    z, d = np.linspace(-2, 2, 61), np.logspace(2, 40, 20)
    exponents = np.linspace(0, 1, 21)

    def frame(shift):
        plus, minus = np.exp(-((z - shift) ** 4)), np.exp(-((z + shift) ** 4))
        return Frame(
            label=f"{shift:g}",
            layers=(
                Layer(
                    kind="band", x=z, lower=0 * z, upper=np.minimum(plus, minus), label="overlap", colour=-1
                ),
                Layer(kind="line", x=z, y=plus, label=text),
                Layer(kind="bars", x=z[::2], y=minus[::2], label="p₋", colour=1),
                Layer(kind="vline", x=(0,), dashed=True, colour=-1),
            ),
        )

    error = 0.02 + d**-0.1
    errors = Frame(
        layers=(
            Layer(kind="points", x=d, y=error, lower=error - 0.03, upper=error + 0.03, label="simulated"),
            Layer(kind="hline", y=(0.02,), dashed=True, label="limit", colour=2),
        )
    )
    grid = [0.02 + 0.48 / (1 + d ** (0.3 * (0.5 - exponent))) for exponent in exponents]
    phases = Frame(
        layers=(
            Layer(kind="heatmap", x=d, y=exponents, grid=grid, label=text),
            Layer(kind="hline", y=(0.5,), colour=1, label="k = √d"),
        )
    )
    common = {"title": text, "caption": rf"The overlap is $1 - \mathrm{{TV}}$. {literal(text)}"}
    return (
        Figure(
            id="overlap",
            **common,
            x=Axis(label=text),
            y=Axis(label="density"),
            slider="μ",
            rest=1,
            frames=tuple(map(frame, (0.8, 0.4, 0.1))),
        ),
        Figure(
            id="errors", **common, x=Axis(label="d", log=True), y=Axis(label=text, log=True), frames=(errors,)
        ),
        Figure(
            id="phases",
            **common,
            x=Axis(label="d", log=True),
            y=Axis(label="log k / log d"),
            frames=(phases,),
        ),
    )


def lesson(claim, text, uses=((), ()), evidence=()):
    checks = (
        Check(
            kind="identity",
            passed=True,
            detail=rf"Both sides are $\mu^2 I/2$, so μ ≤ √2 ± ψ′. {literal(text)}",
        ),
        Check(kind="cited", passed=None, detail="Lindeberg's theorem."),
    )
    steps = tuple(
        Step(
            title=text,
            text=rf"Expand $\psi$ about $z$: **{literal(text)}**.",
            general=LONG,
            specific=ALIGNED,
            uses=used,
            check=check,
        )
        for used, check in zip(uses, checks, strict=True)
    )
    simulation = Step(
        title="Simulate",
        role="check",
        text="Draw readings.",
        check=Check(kind="simulation", passed=True, detail="The intervals overlap."),
    )
    return Lesson(
        claim=claim,
        title=text,
        steps=(steps[0], simulation, steps[1]),
        terms=(Term(name=text, symbols=(r"\mu",), meaning=f"The shift of {literal(text)}."),),
        exercises=(Exercise(question=f"What is $I$ for {literal(text)}?", answer="It is about four."),),
        evidence=evidence,
        statement=r"If $k = o(\sqrt d)$, the error tends to $\bar\Phi(c\sqrt I)$.",
        idea=rf"The ratio is ${LONG}$, a sum of small terms. See `{literal(text)}`.",
        failure=r"For $q(z) = \tfrac12 e^{-|z|}$ there is no $\psi''(0)$.",
    )


def specimen(text="double well"):
    """Return a report that shows `text` in every place that can hold a user's words."""
    wide = Table(
        caption=f"Errors of {literal(text)}",
        header=("$d$", literal(text), *(f"route number {n}" for n in range(4)), "Remark"),
        rows=[
            (f"1e{n}", THIRTY_DIGITS, *["0.0213 [0.0187, 0.0241]"] * 3, "-1.5e-7", literal(text))
            for n in range(3)
        ],
    )
    long = Table(
        caption="Many rows", header=("$k$", "$|x|$"), rows=[(str(k), f"{k / 7:.6f}") for k in range(90)]
    )
    verdicts = {
        "assumption-1": "proved",
        "assumption-2": "refuted",
        "theorem-1": "not-applicable",
        "theorem-2": "confirmed",
        "theorem-3": "contradicted",
        "self-check": "undecided",
    }
    return Report(
        name=text,
        problem="l0",
        input={"name": text, "psi": "-z^4", "d": [100, "1e20"], "parameters": {text: 2}},
        versions={"theory-check": "0.1.0", text: text},
        seed="0",
        command=f"python -m theory.check {text}",
        summary=Summary(
            read_as=f"psi = -z^4, {text}",
            formula=r"q(z) \propto e^{-z^4 + 2z^2}",
            figure="overlap",
            sentence=f"The limit shows for {text}.",
            answers=(f"At d = 1e4, {text} tolerates k = 3.",),
            tables=(Table(caption="Budgets", header=("$d$", "Largest $k$"), rows=(("10000", "31"),)),),
            numbers=(
                KeyNumber(label="Fisher information", value="4.055869", note=text),
                KeyNumber(label=text, value="0.0220"),
            ),
        ),
        claims=[
            Claim(id=id, verdict=verdict, reason=f"Because of {text}.", witness={text: text})
            for id, verdict in verdicts.items()
        ],
        quantities=(
            Quantity(
                id="fisher",
                basis="enclosed",
                value=THIRTY_DIGITS,
                lower=THIRTY_DIGITS,
                upper=THIRTY_DIGITS[:-1] + "8",
                formula="12*gamma(3/4)/gamma(1/4)",
            ),
            Quantity(id="mean", basis="exact", reason=text),
            Quantity(
                id="error",
                at={"d": "1" + "0" * 100, "k": "7" * 50, "method": text},
                basis="simulated",
                route="direct",
                value="-0.021",
                lower="-inf",
                upper="0.024",
            ),
        ),
        glossary=(
            Term(name="budget", symbols=("k",), meaning=f"How many readings of {literal(text)} may change."),
            Term(name="ladder", meaning="The dimensions that were tried."),
        ),
        lessons=(
            lesson("assumption-1", text),
            lesson("theorem-1", text, (("theorem-2",), ("theorem-3",))),
            lesson(
                "theorem-2",
                text,
                (("assumption-1",), ("assumption-1", "assumption-2")),
                (FigureRef(figure="errors"), wide),
            ),
            lesson("theorem-3", text, (("assumption-2", "theorem-2"), ()), (FigureRef(figure="overlap"),)),
        ),
        sections=(
            Section(
                id="numbers", title=text, blocks=(Paragraph(text=literal(text)), Equation(tex=LONG), wide)
            ),
            Section(id="problem", title="The problem", place="opening", blocks=(Paragraph(text="Sensors."),)),
            Section(id="notes", title="Notes", place="notes", blocks=(long,)),
        ),
        figures=figures(text),
    )


def write(files, folder):
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    return folder
