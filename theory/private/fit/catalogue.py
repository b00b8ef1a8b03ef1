"""All that a run can say about `problem: private-fit`."""

from functools import partial

from theory.claims.findings import Catalogue
from theory.private.fit.claims import level, power, privacy, rates
from theory.private.fit.claims.comparisons import comparisons
from theory.private.fit.exhibits import alternatives, corrections, figures, opening, rate_tables, tables
from theory.private.fit.exhibits.summary import read_as, summary
from theory.private.fit.glossary import GLOSSARY
from theory.private.fit.quantities import QUANTITIES
from theory.private.fit.study import Study

CATALOGUE: Catalogue[Study] = Catalogue(
    study=Study,
    claims={
        "privacy": privacy.check,
        "level": level.check,
        "power": power.check,
        "rate-noninteractive": partial(rates.check, setting="noninteractive"),
        "rate-interactive": partial(rates.check, setting="interactive"),
    },
    quantities=QUANTITIES,
    comparisons=comparisons,
    read_as=read_as,
    summary=summary,
    exhibits=tuple(part.exhibit for part in (tables, alternatives, rate_tables, corrections)),
    opening=opening.exhibit,
    glossary=GLOSSARY,
    figures={"users": lambda study: [figures.power_curves(study, simulated=False)] if study.plans else []},
)
