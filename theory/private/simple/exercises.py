"""The exercises that end the `private-test` lessons. One that has no answer for this pair is left out."""

from sympy import S

from reports.prose import literal
from reports.record import Exercise
from theory.claims.answers import given, number, posed, require
from theory.kernel.balls import ball
from theory.kernel.enclosure import Enclosure
from theory.private.simple import bounds
from theory.private.simple.best_bit import Best
from theory.private.simple.scheffe import Scheffe
from theory.private.simple.separation import as_ball
from theory.private.simple.study import Study
from theory.private.simple.targets import Target
from theory.private.simple.users import Users
from theory.private.teaching import LARGEST_ALPHA, observer
from theory.typeset import count

_TENTH = Target(S.One / 10)


def on_privacy(study: Study) -> tuple[Exercise, ...]:
    return posed(study, lambda study: observer(study.problem.alpha), _estimate)


def on_the_upper_bound(study: Study) -> tuple[Exercise, ...]:
    return posed(study, _breakdown, _enough, _best_bit)


def on_the_lower_bound(study: Study) -> tuple[Exercise, ...]:
    return posed(study, _hiding, _one_report, _needed, _printed)


def _with_a_gap(study: Study) -> tuple[str, Scheffe, str]:
    """Return the regime, its test, and the words that name it. Past breakdown it has no outliers."""
    regime, words = ("both", "") if study.test.possible else ("private", r"Take $\varepsilon = 0$. ")
    require(study.regime(regime).possible)
    return regime, study.regime(regime), words


def _estimate(study: Study) -> Exercise:
    require(study.problem.alpha <= LARGEST_ALPHA)
    added = 1 / (2 * ball(study.problem.alpha / 2).sinh()) ** 2
    return Exercise(
        question="Turn one report $Z$ into an unbiased estimate of the user's bit, and find its "
        "variance given the bit. If $a = 1/2$, how many times as many users does a survey need to "
        "estimate $a$ as well as it would with no flips?",
        answer=r"The estimate is $(Z - \rho)/\kappa$, with the variance $\rho(1 - \rho)/\kappa^2 = "
        f"{number(added)}$. That adds to the bit's own variance of 1/4, so the users grow by the factor "
        rf"$1/\kappa^2 = {number(1 + 4 * added)}$.",
    )


def _breakdown(study: Study) -> Exercise:
    tv = as_ball(study.separation.tv)
    require(tv > 0)
    return Exercise(
        question=rf"Here $\mathrm{{TV}} = {number(tv)}$. Find the breakdown point. If the share of "
        "outliers is half of that, by what factor must $n$ grow to keep Hoeffding's bound where it is "
        "with no outliers?",
        answer=rf"It is $\mathrm{{TV}}/(1 + \mathrm{{TV}}) = {number(tv / (1 + tv))}$. The gap falls "
        r"in a straight line from $\mathrm{TV}$ to 0, so half way it is $\mathrm{TV}/2$. The bound "
        "depends on $ng^2$, so the factor is 4.",
    )


def _enough(study: Study) -> Exercise:
    regime, test, words = _with_a_gap(study)
    enough, users = given(bounds.hoeffding_users(test, study.target), int), given(study.users(regime), Users)
    formula = (
        r"2\log(2/\text{risk})/(\kappa g)^2"
        if study.target.level is None
        else r"(\sqrt{\log(1/\gamma_0)} + \sqrt{\log(1/\gamma_1)})^2/(2\kappa^2 g^2)"
    )
    return Exercise(
        question=rf"{words}With $\kappa = {number(test.kappa)}$ and $g = {number(test.gap)}$, how many "
        f"users does Hoeffding's inequality show to be enough for {study.target.text}?",
        answer=rf"$n \ge {formula}$, so {count(enough)} users are enough. The exact binomial tails, "
        f"with the best cutoff, show that {count(users.enough)} will do.",
    )


def _best_bit(study: Study) -> Exercise:
    regime, _, words = _with_a_gap(study)
    best = given(study.best(regime), Best)
    (a0, a1), (e0, e1), users = best.test.shares, best.test.error_rates, best.users.enough
    return Exercise(
        question=f"{words}The best bit is 1 if {literal(best.choice.answers.text)}. It has $a_0 = "
        f"{number(a0)}$ and $a_1 = {number(a1)}$. Among {count(users)} reports, how many ones do you "
        "expect under each hypothesis, with the worst outliers? Where would you put the cutoff?",
        answer=f"$nq_0 = {number(users * e0)}$ and $nq_1 = {number(users * (1 - e1))}$. To reach "
        f"{study.target.text}, this run rejects $P_0$ if $K$ is above {count(best.cutoff)}.",
    )


def _hiding(study: Study) -> Exercise:
    tv, epsilon = as_ball(study.separation.tv), ball(study.problem.epsilon)
    require(study.test.possible is False and tv > 0)
    return Exercise(
        question=rf"Here $\mathrm{{TV}} = {number(tv)}$ and $\varepsilon = {number(epsilon)}$, which "
        "leaves no gap. What share of the outliers must be drawn from $U$ or $V$, the rest being "
        "honest, to make $r_0 = r_1$?",
        answer="Their share of all users must be the breakdown point, so that of the outliers is "
        rf"$\mathrm{{TV}}/((1 + \mathrm{{TV}})\varepsilon) = {number(tv / (1 + tv) / epsilon)}$.",
    )


def _one_report(study: Study) -> Exercise:
    _, test, words = _with_a_gap(study)
    require(test.alpha <= LARGEST_ALPHA)
    hellinger2, alpha = given(test.pair.hellinger2, Enclosure), ball(test.alpha)
    tv, kept = as_ball(test.pair.tv), ball(1 - test.epsilon)
    four = (
        alpha.expm1() * test.kappa * test.gap**2 / 4,
        test.kappa * test.gap,
        (alpha / 4).tanh() * test.kappa,
        test.gap**2 * hellinger2.ball / (kept * tv**2),
    )
    values = ", ".join(f"${number(bound, 3)}$" for bound in four)
    return Exercise(
        question=rf"{words}Here $g = {number(test.gap)}$, $\mathrm{{TV}} = {number(tv)}$ and $H^2 = "
        f"{number(hellinger2)}$. Evaluate the four bounds on one report, and find $h$.",
        answer=f"In the order of the proof they are {values}. The least is $h = "
        f"{number(bounds.distance(test), 3)}$.",
    )


def _needed(study: Study) -> Exercise:
    _, test, words = _with_a_gap(study)
    needed = given(bounds.users_needed(test, _TENTH), int)
    return Exercise(
        question=f"{words}With $h = {number(bounds.distance(test))}$, how many users does every "
        "private test need for a risk of 0.1?",
        answer=r"A risk of 0.1 needs $(1 - h)^{2n} \le 0.1 \times 1.9$. So $n \ge \log 0.19/(2\log(1 "
        f"- h))$, and no test will do with fewer than {count(needed)}.",
    )


def _printed(study: Study) -> Exercise:
    _, test, words = _with_a_gap(study)
    require(test.alpha <= bounds.LOWER_RANGE)
    users = ball(S(5)).log() / bounds.printed_exponent(test, test.gap)
    return Exercise(
        question=f"{words}How many users does the bound with the constant 16 demand for a risk of 0.1?",
        answer=rf"$n \ge \log 5/(16\alpha^2 t^2) = {number(users, 3)}$. The constant must serve every "
        r"$\alpha$ up to 7.4 and every pair, so the bound in $h$ is the one to plan with.",
    )
