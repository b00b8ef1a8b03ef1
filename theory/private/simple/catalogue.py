"""All that a `private-test` run says."""

from collections.abc import Mapping

from sympy import Expr, Integer

from theory.claims.findings import Catalogue
from theory.claims.vocabulary import Vocabulary
from theory.private.simple.claims import lower_bound, privacy, upper_bound
from theory.private.simple.claims.comparisons import comparisons
from theory.private.simple.exhibits import corrections, figures, opening, summary, tables
from theory.private.simple.glossary import GLOSSARY
from theory.private.simple.quantities import QUANTITIES
from theory.private.simple.study import Study


class _Vocabulary(Vocabulary):
    coordinates = ("n",)

    def values(self, study: Study, coordinate: str) -> list[tuple[Mapping[str, object], Expr]]:
        return [({"n": n}, Integer(n)) for n in study.sizes]


CATALOGUE = Catalogue(
    study=Study,
    claims={"privacy": privacy.check, "upper-bound": upper_bound.check, "lower-bound": lower_bound.check},
    quantities=QUANTITIES,
    comparisons=comparisons,
    read_as=summary.read_as,
    summary=summary.summary,
    exhibits=(tables.exhibit, corrections.exhibit),
    opening=opening.exhibit,
    glossary=GLOSSARY,
    figures=figures.OF_QUANTITIES,
    vocabulary=_Vocabulary(),
)
