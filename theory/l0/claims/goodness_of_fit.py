"""Whether the samples agree with the density that was fitted to them, and that all other claims are about.

Setting: independent samples of the noise, and the chosen model with its rounded parameters.
Method:  Pearson's test and a test of the two extremes, from `numerics.fitting.goodness_of_fit`.
Claim:   the samples are as draws from the fitted density would be.
Check:   the p-value. A failure contradicts the claim only below the judge's rate of false alarms, and only if
         the samples look independent. Any other failure leaves it undecided.
"""

from numerics.fitting.fits import LEVEL
from reports.record import Claim, Lesson, Step
from theory.claims.findings import Finding
from theory.claims.verdicts import FALSE_ALARM, Computed, judge
from theory.inputs.problems.fitted_noise import p_value
from theory.l0.fitted_study import FittedStudy


def check(study: FittedStudy) -> Finding:
    fit, goodness = study.fit, study.fit.chosen.goodness
    found = (
        f"The samples {'pass' if goodness.passed else 'fail'} the test of fit ({p_value(goodness.p_value)})."
    )
    if goodness.passed:
        passed, meaning = True, "That is no proof of the model."
    elif fit.is_correlated:
        passed, meaning = None, "Their correlation may be the cause. Independent samples would decide it."
    elif goodness.p_value >= FALSE_ALARM:
        passed, meaning = None, "That may be chance. More samples would decide it."
    else:
        passed, meaning = False, "The other verdicts are about the nearest model."
    step = Step(
        title="Compare the samples with the fit",
        text="Cut the line into cells, count the samples $O_j$ in each, and compare with the counts $E_j$ "
        "that the fitted density expects. The least and the greatest sample are tested too. The test passes "
        f"if its p-value is at least {LEVEL:g}, and contradicts the fit below {FALSE_ALARM:g}.",
        general=r"X^2 = \sum_j \frac{(O_j - E_j)^2}{E_j}",
        check=Computed(passed=passed, detail=found),
    )
    lesson = Lesson(
        claim="fit",
        title="The samples agree with the fitted density",
        statement="As far as a test of fit can see, the samples are draws from the fitted density.",
        idea="Every other verdict is about a formula, and bears on the real noise only as far as that "
        "follows the formula. The best of the models may still be a poor one, so it is tested.",
        steps=(step,),
        failure="Noise with four separate humps has the shape of none of the models. With very many samples, "
        "even a harmless departure fails.",
    )
    claim = Claim(
        id="fit", verdict=judge([step]), reason=f"{found} {meaning}", witness={"model": fit.chosen.name}
    )
    return Finding(claim, lesson)
