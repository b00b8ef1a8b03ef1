"""The symbols and words that the `private-test` lessons share, each defined by those before it."""

from theory.claims.terms import ENCLOSURE, term
from theory.private.teaching import PRIVACY_TERMS

GLOSSARY = (
    term("users", "n", "The $n$ people who are asked. Each holds one value, independently of the others."),
    term(
        "hypotheses",
        "P_0; P_1; p_0; p_1",
        "The two laws that an honest value may have, with the densities $p_0$ and $p_1$. For "
        "categories or counts these are probabilities, and every integral is a sum.",
    ),
    term(
        "outliers",
        r"\varepsilon",
        r"With probability $\varepsilon$ a user's value comes from an unknown law instead, "
        "which may depend on the hypothesis. This is Huber's model of contamination.",
    ),
    *PRIVACY_TERMS,
    term(
        "risk",
        "",
        "The chance of rejecting $P_0$ when it is true (the type I error), plus that of "
        "keeping it when $P_1$ is true (type II), each for the worst outliers. A blind guess has the "
        "risk 1.",
    ),
    term(
        "total variation",
        r"\mathrm{TV}",
        r"The distance $\mathrm{TV} = \tfrac12 \int |p_0 - p_1|$ between the hypotheses, from "
        "0 to 1.",
    ),
    term(
        "gap",
        "t; g",
        r"What the outliers leave of that distance: $t = \max\{\mathrm{TV} - \varepsilon/(1 - "
        r"\varepsilon), 0\}$. The gap is $g = (1 - \varepsilon)t$.",
    ),
    term(
        "breakdown point",
        "",
        r"The share of outliers at which the gap closes, $\varepsilon = \mathrm{TV}/(1 + "
        r"\mathrm{TV})$.",
    ),
    term(
        "Scheffé test",
        "A; S",
        "$A$ holds the values with $p_0 > p_1$, and $S$ all the others. A user's bit is 1 if "
        "their value is in $S$, and is sent by randomised response. The test rejects $P_0$ if the "
        "number of reported ones exceeds a cutoff.",
    ),
    ENCLOSURE,
    term(
        "ladder",
        "",
        "The values of $n$ at which this program compares a bound with the exact risk. They "
        "run from 1 to where the upper bound is negligible.",
    ),
)
