"""The claims that a user writes in the problem file.

`reading` gives their names a meaning, `numbers` looks those up in the rows of the report, `evaluation`
decides a claim at one point with the arithmetic of `ranges`, `checking` does so at every point, and `finding`
has the judge give the verdict.
"""
