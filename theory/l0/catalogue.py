"""All that an l0 run says. A new theorem is one module, and one line in `claims`."""

from dataclasses import replace
from typing import Any

from theory.claims.findings import Catalogue
from theory.l0 import tabled_errors
from theory.l0.claims import (
    assumption_1,
    assumption_2,
    assumption_3,
    assumption_4,
    goodness_of_fit,
    theorem_1,
    theorem_2,
    theorem_3,
    theorem_4,
    theorem_5,
    window,
)
from theory.l0.claims.comparisons import comparisons
from theory.l0.exhibits import corrections, noise_fit, opening, planning_tables, summary, tables
from theory.l0.exhibits.quantity_figures import FIGURES
from theory.l0.fitted_study import FIT_QUANTITIES, FittedStudy
from theory.l0.glossary import GLOSSARY
from theory.l0.quantities import QUANTITIES
from theory.l0.study import Study, needs_values
from theory.l0.vocabulary import L0Vocabulary

CATALOGUE: Catalogue[Any] = Catalogue(
    study=Study,
    claims={
        "assumption-1": assumption_1.check,
        "assumption-2": assumption_2.check,
        "assumption-3": assumption_3.check,
        "assumption-4": assumption_4.check,
        "theorem-1": needs_values(theorem_1.check, None),
        "theorem-2": needs_values(theorem_2.check, None),
        "theorem-3": needs_values(theorem_3.check, None),
        "theorem-4": needs_values(theorem_4.check, None),
        "theorem-5": theorem_5.check,
        "window": needs_values(window.check, None),
    },
    quantities=QUANTITIES,
    comparisons=comparisons,
    read_as=summary.read_as,
    summary=summary.summary,
    exhibits=(
        tables.formulas,
        tables.errors,
        planning_tables.exhibit,
        tables.divergences,
        corrections.exhibit,
    ),
    figures=FIGURES,
    opening=opening.exhibit,
    glossary=GLOSSARY,
    prepare=Study.prepare,
    parts=tabled_errors.parts,
    apart=tabled_errors.answers,
    adopt=lambda study, answers: study.answers.update(answers),
    vocabulary=L0Vocabulary(),
)

FITTED_CATALOGUE = replace(
    CATALOGUE,
    study=FittedStudy,
    claims={"fit": goodness_of_fit.check, **CATALOGUE.claims},
    quantities={**CATALOGUE.quantities, **FIT_QUANTITIES},
    read_as=noise_fit.read_as,
    summary=noise_fit.summary,
    exhibits=(noise_fit.exhibit, *CATALOGUE.exhibits),
)
"""For a noise that was fitted to samples."""
