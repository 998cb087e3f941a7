"""The report's charts."""

import numpy as np

from pellucid.diagrams.svg import shortened
from pellucid.review.effects import Effect
from pellucid.review.findings import Findings, Price
from pellucid.review.report.plot import Axis, Plot, axis, share_axis
from pellucid.table.dates import format_date

N_COLOURS = 8  # in the style sheet
_DIAGONAL = [(0.0, 0.0), (1.0, 1.0)]
_SMALL_WIDTH, _SMALL_HEIGHT, _LEVEL_HEIGHT = 270, 160, 22


class Charts:
    """Of the classes `shown`, which the findings have curves for, the commonest are drawn, each in one colour."""

    def __init__(self, findings: Findings, shown: list[int]) -> None:
        self.findings = findings
        drawn = sorted(sorted(shown, key=lambda k: -findings.spec.class_rows[k])[:N_COLOURS])
        self.colours = {k: f"c{place}" for place, k in enumerate(drawn)}
        self.curves = {colour: findings.curves[shown.index(k)] for k, colour in self.colours.items()}
        self.key = [(colour, curves.label) for colour, curves in self.curves.items()]

    def roc(self) -> Plot:
        plot = Plot("ROC curve", share_axis("1 − specificity"), share_axis("Sensitivity"))
        plot.line(_DIAGONAL, "guide")
        for colour, curves in self.curves.items():
            plot.line(curves.roc, colour)
        return plot

    def calibration(self) -> Plot:
        reach = [0.0, *(min(curves.calibration[:, :4].max(), 1.0) for curves in self.curves.values())]
        plot = Plot("Calibration", share_axis("Predicted chance", reach), share_axis("Observed rate", reach))
        plot.line(_DIAGONAL, "guide")
        for colour, curves in self.curves.items():
            if len(self.curves) == 1:
                for chance, _, low, high, _ in curves.calibration:
                    plot.line([(chance, low), (chance, high)], f"thin {colour}")
            plot.line(curves.calibration[:, :2], f"thin {colour}")
            plot.dots(curves.calibration[:, :2], colour)
        return plot

    def decision(self) -> Plot:
        top = max(0.001, *(curves.decision[:, 1:].max() for curves in self.curves.values()))
        plot = Plot("Decision curve", share_axis("Cut-off"), axis("Net benefit", [-top / 10, top]))
        plot.line([(0, 0), (1, 0)], "guide")
        for colour, curves in self.curves.items():
            if len(self.curves) == 1:
                plot.line(curves.decision[:, [0, 2]].clip(-1), "dashed c1")
            plot.line(curves.decision[:, :2].clip(-1), colour)
        return plot

    def price(self, price: Price) -> Plot:
        own = self.findings.validation.size, self.findings.measures["AUC"].value
        sizes, aucs = zip(own, *price.rule_networks, strict=True)
        x = axis("Conditions", [0, 5, *sizes])
        y = axis("Held-out AUC", [*aucs, *price.baselines.values()], "{:.3f}".format)
        plot = Plot("AUC against the number of conditions", x, y, 480, 290)
        for place, auc in enumerate(price.baselines.values(), 1):
            plot.line([(x.low, auc), (x.high, auc)], f"dashed c{place}")
        plot.line(price.rule_networks, "c0")
        plot.dots([own], "c3", 7)
        plot.dots(price.rule_networks, "c0")
        return plot

    def effect(self, effect: Effect) -> Plot:
        """All effects share one scale of chance, so that they can be compared by eye."""
        drawn = list(self.colours)
        top = max(max(other.chances[:, drawn].max(), other.blank[drawn].max()) for other in self.findings.effects)
        chance = share_axis("", [0.0, top], 4)
        return self._levels(effect, chance) if effect.kind == "category" else self._numbers(effect, chance)

    def _numbers(self, effect: Effect, chance: Axis) -> Plot:
        values = np.array(effect.values, float)
        x = axis("", values, n=3)
        if effect.kind == "date" and np.ptp(values):
            ends = [(end, format_date(float(np.floor(end)))) for end in (values[0], values[-1])]
            x = Axis("", values[0], values[-1], ends)
        plot = Plot(f"Chance against {effect.column}", x, chance, _SMALL_WIDTH, _SMALL_HEIGHT)
        for k, colour in self.colours.items():
            mark = plot.line if len(values) > 1 else plot.dots
            mark(zip(values, effect.chances[:, k], strict=True), colour)
        return plot

    def _levels(self, effect: Effect, chance: Axis) -> Plot:
        names = [*(shortened(str(value), 16) for value in effect.values), "(blank)"]
        y = Axis("", len(names) - 0.5, -0.5, list(enumerate(names)))
        height = max(_SMALL_HEIGHT, _LEVEL_HEIGHT * (len(names) + 1))
        x = Axis("", chance.low, chance.high, chance.ticks[:: 1 + (len(chance.ticks) > 4)])
        plot = Plot(f"Chance for each value of {effect.column}", x, y, _SMALL_WIDTH, height)
        for k, colour in self.colours.items():
            points = [(value, row) for row, value in enumerate([*effect.chances[:, k], effect.blank[k]])]
            if len(self.colours) == 1:
                for value, row in points:
                    plot.line([(0, row), (value, row)], f"thick {colour}")
            else:
                plot.dots(points, colour, 4.5)
        return plot
