"""A committee's combiner in words, for its page and its diagram."""

from collections.abc import Iterator, Sequence

from pellucid.spec.model import Outline

_LEARNT = {"perceptron": "a perceptron", "fuzzy": "a fuzzy detector"}


def combiner_lines(outline: Outline, classes: Sequence[object]) -> Iterator[str]:
    members = [member.name for member in outline.members]
    names = [f"{member}[{label}]" for member in (*members, "pooled") for label in classes]
    logs = [f"log({name})" for name in names]
    for label, score in zip(classes, outline.pool, strict=False):
        yield f"{'pooled score' if outline.formulas else 'indicator'} of {label} = {score.text(logs)}"
    if outline.indicator:
        learnt = classes[1:] if len(classes) == 2 else classes
        kind = f"{_LEARNT.get(outline.indicator, outline.indicator)} over the members' supports"
        texts = [formula.text(names) for formula in outline.formulas] or [kind] * len(learnt)
        yield from (f"indicator of {label} = {text}" for label, text in zip(learnt, texts, strict=True))
        if len(classes) == 2:
            yield f"indicator of {classes[0]} = 1 - indicator of {classes[1]}"
    elif not outline.pool:
        yield f"The indicators come from the members by: {outline.combiner.replace('_', ' ')}."
    if outline.weights:
        yield f"Weights: {', '.join(f'{m} {w:g}' for m, w in zip(members, outline.weights, strict=True))}."


def combiner_legend(outline: Outline) -> list[str]:
    if not (outline.pool or outline.formulas):
        return []
    sentences = ["member[class] is that member's chance of the class."]
    if outline.pool:
        sentences.append("log follows the natural logarithm in straight pieces.")
    if outline.pool and outline.formulas:
        sentences.append("pooled[class] is exp(pooled score) over the sum for all classes.")
    return [" ".join([*sentences, "The chances rise with the indicators."])]
