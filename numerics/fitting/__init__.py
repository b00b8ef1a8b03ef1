"""A noise density from samples of it. `selection.fit_noise` is the way in."""
