"""What a report adds when the noise was fitted to samples: on its first screen, and in a section."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from numerics.arrays import Floats
from numerics.estimates import Estimate
from numerics.fitting.fits import AS_GOOD, LEVEL, PLAUSIBLE, Curve, Fitted, NoiseFit
from reports.layers import GREY, dots, line
from reports.prose import literal
from reports.record import (
    Axis,
    Block,
    Claim,
    Figure,
    FigureRef,
    Frame,
    KeyNumber,
    Layer,
    Paragraph,
    Section,
    Summary,
    Table,
)
from theory.claims.findings import Exhibit
from theory.inputs.problems.fitted_noise import cautions, decimal_text, formula, p_value, p_value_cell
from theory.kernel.absence import DoesNotExist, Missing, NotReached
from theory.l0.exhibits import summary as plain_summary
from theory.l0.exhibits.sketching import FAR
from theory.l0.fitted_study import FittedStudy, sampled
from theory.l0.setting import CLASSIFIERS
from theory.typeset import count, plain


def read_as(study: FittedStudy) -> str:
    fit = study.fit
    doubt = "" if fit.chosen.goodness.passed else ", which it does not fit"
    psi = formula(fit.chosen, fit.centre)
    return f"psi(z) = {psi} (from {fit.size:,} samples{doubt}), c = {plain(study.problem.c)}"


def summary(study: FittedStudy, claims: Sequence[Claim]) -> Summary:
    fit, usual = study.fit, plain_summary.summary(study, claims)
    opening = (
        "For the fitted density"
        if fit.chosen.goodness.passed
        else "No model fits the samples. For the nearest"
    )
    note = "99% sampling interval" + ("" if fit.chosen.goodness.passed else ", which leaves out the misfit")
    interval = KeyNumber(label="I from the samples", value=_interval(fit.fisher), note=note)
    fisher, *others = usual.numbers
    if study.has_floats and math.isfinite(fit.fisher.value):
        fisher = fisher.model_copy(update={"note": "of the fitted density"})
    changes = {
        "read_as": read_as(study),
        # Typeset with its exact fractions, the formula would hide the digits that were fitted.
        "formula": None,
        "sentence": f"{opening}: {usual.sentence[0].lower()}{usual.sentence[1:]}",
        "numbers": (fisher, interval, *others),
        "answers": (*cautions(fit), *_answers(study), *usual.answers),
        "figure": "fit-histogram",
    }
    return usual.model_copy(update=changes)


def _answers(study: FittedStudy) -> Iterator[str]:
    fit, skipped = study.fit, study.problem.skipped
    missing = f", without {skipped:,} missing" if skipped else ""
    yield (
        f"The model chosen for the {fit.size:,} samples{missing}: {fit.chosen.name} (test of fit: "
        f"{p_value(fit.chosen.goodness.p_value)}). The verdicts and numbers are about this density:"
    )
    yield f"psi: {formula(fit.chosen, fit.centre)}"
    plausible = [model for model in study.listed if model.is_plausible]
    found = [study.budgets.get((model.name, "clipped")) for model in plausible]
    known = [budget for budget in found if isinstance(budget, int | DoesNotExist)]
    known.sort(key=lambda budget: budget if isinstance(budget, int) else -1)
    if len(known) > 1:
        least, most = _budget(known[0]), _budget(known[-1])
        yield (
            f"{len(plausible)} models are plausible. Among the {len(known)} that the report compares, the "
            f"largest k at d = {count(study.compared_at)}, clipped, is "
            f"{least if least == most else f'from {least} to {most}'}."
        )


def _budget(budget: int | Missing | None) -> str:
    if isinstance(budget, int):
        return count(budget)
    return "—" if budget is None else "none" if isinstance(budget, DoesNotExist) else "unknown"


def _interval(fisher: Estimate) -> str:
    return "not finite" if math.isinf(fisher.lower) else "[{1}, {2}]".format(*sampled(fisher))


def exhibit(study: FittedStudy) -> Exhibit:
    section = Section(id="noise-fit", title="The noise, from samples", blocks=tuple(_blocks(study)))
    return Exhibit((section,), (_histogram(study.fit), _tails(study.fit)))


def _blocks(study: FittedStudy) -> Iterator[Block]:
    fit, goodness = study.fit, study.fit.chosen.goodness
    yield Paragraph(
        text="**Every verdict, enclosure and budget in this report is about the fitted density.** They hold "
        f"for the real noise only as far as it follows that density. The {fit.size:,} samples are taken to "
        f"be independent draws. The models were fitted by maximum likelihood, and the simplest within "
        f"{AS_GOOD} of the least BIC was chosen. Its parameters are rounded to the digits that the "
        "samples support."
    )
    yield from (Paragraph(text=f"**{literal(caution)}**") for caution in cautions(fit))
    yield FigureRef(figure="fit-tails")
    yield Paragraph(
        text=f"**The test of fit {'passes' if goodness.passed else 'fails'}** at the level {LEVEL:g}, with "
        f"{p_value(goodness.p_value)}. Pearson's statistic is {goodness.statistic:.5g} on {goodness.cells} "
        f"cells. It is held to the $\\chi^2$ law with {goodness.cells - 1} degrees of freedom, which errs "
        "towards a pass when parameters are fitted. The least and the greatest sample are tested too, and "
        "the p-value allows for all these tests. A pass is no proof, and with very many samples even a "
        "harmless departure fails."
    )
    yield _comparison(study)
    yield Paragraph(
        text="The interval for $I$ on the first screen holds those of all plausible models. It covers the "
        "error of sampling and of choosing among them, and not the error of a shape that none of them has."
    )
    yield Table(
        id="model-formulas",
        caption="To check another model, paste its formula in the place of `data`.",
        header=("model", "`psi`"),
        rows=tuple((m.name, f"`{literal(formula(m, fit.centre))}`") for m in study.listed),
    )


def _comparison(study: FittedStudy) -> Table:
    def cells(model: Fitted) -> Iterator[str]:
        is_chosen = model is study.fit.chosen
        yield f"**{model.name}**" if is_chosen else model.name + " (implausible)" * (not model.is_plausible)
        yield f"{model.excess:,.1f}"
        yield p_value_cell(model.goodness.p_value)
        yield sampled(model.fisher)[0] if math.isfinite(model.fisher.value) else "—"
        yield _interval(model.fisher)
        yield from (_budget(study.budgets.get((model.name, name))) for name in CLASSIFIERS)

    target = "the target" if isinstance(study.target_error, NotReached) else literal(study.target_text)
    return Table(
        id="model-comparison",
        caption=f"How much the choice matters. A model is plausible if its BIC is within {PLAUSIBLE} of the "
        f"least. $k$ is the largest budget that keeps the error at or under {target} at $d$ = "
        f"{count(study.compared_at)} if that model is true. It is computed, not proved, and only for the "
        "first few models. “None” means that the target is not met even with no adversary.",
        header=(
            "model",
            "BIC − least",
            "p-value",
            "$I$",
            "99% interval",
            *(f"$k$, {n}" for n in CLASSIFIERS),
        ),
        rows=tuple(tuple(cells(model)) for model in study.listed),
    )


def _histogram(fit: NoiseFit) -> Figure:
    x, axis, models = _drawn(fit, fit.histogram)
    bars = Layer(kind="bars", label="samples", x=x, y=fit.histogram.observed, colour=GREY)
    return Figure(
        id="fit-histogram",
        title="The samples and the fitted density",
        caption="The lines are averaged over the width of a bin, as the samples are.",
        x=axis,
        y=Axis(label="density"),
        frames=(Frame(layers=(bars, *models)),),
    )


def _tails(fit: NoiseFit) -> Figure:
    x, axis, models = _drawn(fit, fit.tails, least=0.1 / fit.size)
    observed = np.where(fit.tails.observed > 0, fit.tails.observed, np.nan)
    return Figure(
        id="fit-tails",
        title="The tails against the fit",
        caption="The share of samples that lie further out than each value, on its side of the median.",
        x=axis,
        y=Axis(label="share further out", log=True),
        frames=(Frame(layers=(dots("samples", x, observed, GREY), *models)),),
    )


def _drawn(fit: NoiseFit, curve: Curve, least: float = 0) -> tuple[Floats, Axis, list[Layer]]:
    """Return a curve's places, their axis, and the models' lines where these are not below `least`."""
    is_far = abs(fit.centre) > FAR * np.ptp(curve.offsets)
    x, grid = (offsets + (0 if is_far else float(fit.centre)) for offsets in (curve.offsets, curve.grid))
    fitted, normal = (np.where(y >= least, y, np.nan) for y in (curve.fitted, curve.normal))
    layers = [line(fit.chosen.name, grid, fitted)]
    if fit.chosen.name != "normal":
        layers.append(line("normal", grid, normal, colour=1, dashed=True))
    return x, Axis(label=f"z − ({decimal_text(fit.centre)})" if is_far else "z"), layers
