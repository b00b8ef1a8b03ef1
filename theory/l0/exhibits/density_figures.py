"""Figures of the density itself."""

import numpy as np

from numerics.arrays import Floats
from numerics.noise import Noise
from numerics.sampling import Sampler
from reports.layers import GREY, band, line
from reports.record import Axis, Figure, Frame
from theory.claims.numbers import cell
from theory.kernel.absence import Missing
from theory.l0.exhibits.sketching import axis_origin, where_possible
from theory.l0.setting import Setting
from theory.typeset import count


@where_possible
def density(setting: Setting) -> Figure:
    model = setting.model
    z = _grid(model.noise, model.sampler)
    offset, label = axis_origin(model.noise, np.ptp(z), "z")
    return Figure(
        id="density",
        title="The noise density",
        caption=r"The density $q = e^{\psi}/A$ of the noise that is added to each reading.",
        x=Axis(label=label),
        y=Axis(label="q(z)"),
        frames=(Frame(layers=(line("", z + offset, model.height(z)),)),),
    )


@where_possible
def overlap(setting: Setting) -> Figure:
    model = setting.model
    z = _grid(model.noise, model.sampler)
    offset, label = axis_origin(model.noise, np.ptp(z), "x")
    frames = []
    for d in (4, 100, 10**4):
        mu = float(setting.mu(d))
        x = np.unique(np.concatenate([z[::2] - mu, z[::2] + mu]))
        plus, minus = model.height(x - mu), model.height(x + mu)
        tv, shared = setting.divergence("tv", d), np.minimum(plus, minus)
        area = "" if isinstance(tv, Missing) else f" = {cell(tv, 3)}"
        layers = (
            band("shared, of area 1 − TV", x + offset, 0 * x, shared, colour=GREY),
            band(f"label +1 alone, of area TV{area}", x + offset, shared, plus),
            line("label +1", x + offset, plus),
            line("label −1", x + offset, minus, colour=1, dashed=True),
        )
        frames.append(Frame(label=f"d = {count(d)}", layers=layers))
    return Figure(
        id="overlap",
        title="The mass that the two labels share",
        caption=(
            r"One reading under each label. The grey part says nothing about the label. Only the slivers "
            r"outside it do. Their area is the total variation distance TV, which shrinks as $d$ grows."
        ),
        x=Axis(label=label),
        y=Axis(label="density"),
        frames=tuple(frames),
        slider="d",
    )


def _grid(noise: Noise, sampler: Sampler) -> Floats:
    """Points that resolve every mode: evenly spaced in mass, in length, and about each turning point."""
    by_mass = sampler.quantile(np.linspace(0.0005, 0.9995, 121))
    # Heavy tails would squeeze the body into a spike.
    inner = sampler.quantile(np.array([0.04, 0.96]))
    reach = np.ptp(inner) / 2
    low, high = max(by_mass[0], inner[0] - reach), min(by_mass[-1], inner[1] + reach)
    low, high = low - (high - low) / 12, high + (high - low) / 12
    edges = [end for end in (*noise.support, *noise.kinks[:20]) if low < end < high]
    about = [edge + (high - low) * np.array([-1e-6, 1e-6]) for edge in edges]
    about += [turn + noise.width * np.linspace(-4, 4, 17) for turn in noise.turns[:9]]
    points = np.concatenate([by_mass, np.linspace(low, high, 141), *about])
    return np.unique(points[(low <= points) & (points <= high)])
