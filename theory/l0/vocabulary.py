"""What a user's own claim may speak of in an l0 problem."""

from collections.abc import Mapping

from sympy import Expr, Integer, Piecewise, S, oo, sign

from theory.claims.vocabulary import Point, Vocabulary
from theory.densities.derivatives import derivative
from theory.distributions import z
from theory.inputs.problems.kinds import L0Problem
from theory.kernel.absence import DoesNotExist, Missing
from theory.kernel.enclosure import Enclosure
from theory.l0.study import Study

_DERIVATIVES = {"score": (-1, 1), "psi2": (1, 2), "psi3": (1, 3)}
"""Each as its sign and its order."""
_ROBUST_ERRORS = ("truncated_error", "clipped_error", "optimal_error_lower")


class L0Vocabulary(Vocabulary):
    not_numbers = (
        *_DERIVATIVES,
        *("taylor_terms", "fisher_moments", "kl_polynomial"),
        *("fisher_interval", "model_bic", "model_p_value", "model_fisher"),
    )
    coordinates = ("d", "k", "mu", "kappa")
    noise = ("z", "x", "psi", *_DERIVATIVES)
    yielding = ("mu", "kappa", *noise)

    def constants(self, problem: L0Problem) -> dict[str, Expr]:
        return {"c": problem.c} | ({"target_error": problem.target_error} if problem.target_error else {})

    def parameters(self, problem: L0Problem) -> Mapping[str, Expr]:
        return problem.parameters

    def values(self, study: Study, coordinate: str) -> list[tuple[Mapping[str, object], Expr]]:
        if coordinate == "k":
            return [({"d": d, "k": k}, Integer(k)) for d, k in study.given.cells]
        if coordinate == "kappa":
            return [({"kappa": kappa}, kappa) for kappa in study.window_kappas]
        value = Integer if coordinate == "d" else study.given.mu
        return [({"d": d}, value(d)) for d in study.problem.dimensions]

    def function(self, study: Study, name: str) -> Expr:
        if name not in _DERIVATIVES:
            # Where there is no mass, any finite value will do.
            return study.density.psi.xreplace({-oo: S.Zero}) if name == "psi" else z
        factor, order = _DERIVATIVES[name]
        # The line is cut at a condition, and a sign's value at its one zero changes no mean.
        return factor * derivative(study.density, order).replace(
            sign, lambda u: Piecewise((1, u > 0), (-1, True))
        )

    def expectation(self, study: Study, function: Expr) -> Enclosure | Missing:
        return study.integrals.expectation(function) if study.integrals else study.obstacle

    def exact_value(self, study: Study, id: str) -> Expr | None:
        if id in ("fisher", "mean_abs_score") and isinstance(absent := study.constant(id), DoesNotExist):
            # The other way not to exist is a jump, at which there is no score.
            return oo if absent.is_infinite else None
        if id == "variance" and isinstance(study.constant(id), DoesNotExist):
            mean = study.constant("mean")
            return oo if isinstance(mean, Enclosure) and mean.is_finite else None
        if id == "mean" and isinstance(found := study.constant(id), Enclosure) and 0 in found:
            by_symmetry = self.expectation(study, z)
            return S.Zero if by_symmetry == Enclosure(0, 0, digits=study.problem.digits) else None
        return None

    def synonym(self, id: str, point: Point) -> str:
        """With no adversary, each classifier is the Bayes rule."""
        return "bayes_error" if id in _ROBUST_ERRORS and point.get("k") == "0" else id
