"""The page that shows a whole explanation. It needs no other file, and runs no script."""

from base64 import b64encode
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from gaelm_ray.explaining.effects import IMPACT
from gaelm_ray.explaining.sections import Section
from gaelm_ray.explaining.study import Study
from gaelm_ray.explaining.tabulation import shares
from gaelm_ray.language import current_language, tr, tr_count
from gaelm_ray.model.support import support_of
from gaelm_ray.report.fonts import font_face
from gaelm_ray.report.wording import listed, number, prose

FONT_MARK = "/*<font>*/"  # no user's text can hold it, since `<` is escaped
MOST_LINES, MOST_NAMED = 30, 3


class Shown(NamedTuple):
    name: str  # of its files, without the suffix
    title: str
    caption: str
    svg: bytes

    @property
    def source(self) -> str:
        return f"data:image/svg+xml;base64,{b64encode(self.svg).decode()}"


def page(study: Study, shown: list[tuple[Section, list[list[Shown]]]], files: list[str]) -> str:
    """Each section comes with its overview, its curves and its pairs."""
    loader = ChoiceLoader([PackageLoader("gaelm_ray.explaining"), PackageLoader("gaelm_ray.report")])
    templates = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    html = templates.get_template("explanation.html").render(
        language=current_language(),
        title=tr("How the inputs act"),
        extent=tr_count("Measured on {count:,} row.", "Measured on {count:,} rows.", len(study.subject.inputs)),
        files=files,
        cautions=list(_cautions(study, [section for section, _ in shown])),
        sections=[_section(*each) for each in shown],
        method_title=tr("Method"),
        method=_method(),
    )
    return html.replace(FONT_MARK, font_face(html), 1)


def findings(section: Section) -> str:
    """The section in a few sentences."""
    clear = [curve.axis.column.name for curve in section.curves if section.is_clear(curve)]
    faint = [curve.axis.column.name for curve in section.curves if not section.is_clear(curve)]
    if not clear:
        sentences = [
            tr("No input has a clear effect of its own on {target}.", target=section.target),
            tr("The largest effects, which may be noise, are those of {inputs}.", inputs=listed(faint[:MOST_NAMED])),
        ]
    else:
        sentences = [tr("{target} depends most on {inputs}.", target=section.target, inputs=listed(clear[:MOST_NAMED]))]
        if faint:
            sentences.append(tr("No clear effect of their own was found for: {inputs}.", inputs=listed(faint)))
    if section.surfaces:
        first, second = (axis.column.name for axis in section.surfaces[0][:2])
        sentences.append(tr("The strongest pair is {first} with {second}.", first=first, second=second))
    elif section.study.surfaces:
        sentences.append(tr("No pair of inputs clearly acts together."))
    if section.study.inputs_named:
        sentences.insert(0, tr("Only the chosen inputs are compared."))
    return prose(sentences)


def _section(section: Section, pictures: list[list[Shown]]) -> dict[str, Any]:
    overview, curves, pairs = pictures
    parts = [
        (tr("Inputs"), _inputs_table(section), overview),
        (tr("Effect curves"), None, curves),
        (tr("Pairs"), _pairs_table(section), pairs),
    ]
    return {"target": section.target, "findings": findings(section), "parts": [part for part in parts if part[2]]}


def _inputs_table(section: Section) -> list[list[str]]:
    impacts = ["MIV" if label is None else f"MIV ({label})" for label in section.labels]
    lines = [[tr("Input"), tr("Strength"), tr("Share (%)"), tr("Clear"), *impacts]]
    strengths = np.array(list(map(section.strength, section.curves)))
    own = zip(section.curves, strengths, shares(strengths**2), section.impacts, strict=True)
    for curve, strength, share, impact in own:
        clear = tr("yes") if section.is_clear(curve) else tr("no")
        sizes = [number(value, _form(section.impacts)) for value in impact]
        lines.append([curve.axis.column.name, number(strength, _form(strengths)), f"{100 * share:.1f}", clear, *sizes])
    return lines[: MOST_LINES + 1]


def _pairs_table(section: Section) -> list[list[str]]:
    strengths = np.array(list(map(section.strength, section.surfaces)))
    lines = [[tr("Pair"), tr("Strength")]]
    for surface, strength in zip(section.surfaces[:10], strengths, strict=False):
        pair = tr("{first} with {second}", first=surface.first.column.name, second=surface.second.column.name)
        lines.append([pair, number(strength, _form(strengths))])
    return lines


def _form(values: np.ndarray) -> str:
    """Three digits of the largest."""
    largest = np.abs(np.nan_to_num(values)).max(initial=0) or 1
    return f",.{max(0, 2 - int(np.floor(np.log10(largest))))}f" if 1e-4 < largest < 1e9 else ".2e"


def _cautions(study: Study, sections: list[Section]) -> Iterator[str]:
    subject = study.subject
    yield tr("These are the model's effects. They show what goes with the target, which need not be what causes it.")
    for total in study.sums:
        yield tr(
            "{inputs} always add up to {total:g}, so in the curve of one the others make way in proportion. "
            "Their pairs are not measured, and their MIV breaks the sum.",
            inputs=listed([subject.model.columns[index].name for index in total.columns]),
            total=total.low,
        )
    support = support_of(subject.model)
    if not support.is_whole:
        unused = [name for place, name in enumerate(support.names) if place not in support.places]
        yield tr("The selection of inputs left these out of the model: {inputs}.", inputs=listed(unused))
    if study.tied:
        yield tr(
            "Some inputs follow almost exactly from others, so no table can tell how they share an effect: {inputs}.",
            inputs=listed([subject.model.columns[index].name for index in study.tied]),
        )
    if subject.model.task == "classification" and any(section.surfaces for section in sections):
        yield tr("A probability levels off near 0 and 1, which by itself makes strong inputs seem to act together.")
    axes = [curve.axis for curve in study.curves if curve.axis.column.kind == "number"]
    if narrow := [axis.column.name for axis in axes if np.ptp(axis.nodes) < 2 * IMPACT * np.abs(axis.nodes).min()]:
        yield tr(
            "A change of 10 % leaves the table's range, so the MIV is unsure, for: {inputs}.", inputs=listed(narrow)
        )
    if study.impact_rows < len(subject.inputs):
        yield tr("The MIV is a mean over {count:,} rows, drawn at random.", count=study.impact_rows)
    if study.left_out:
        yield tr(
            "Only the {count} inputs that move the model most were measured, and {rest:,} others were not.",
            count=len(study.curves),
            rest=study.left_out,
        )
    if len({subject.responses[response].target for response in study.responses}) > len(sections) or any(
        len(column.categories) > max(2, len(sections[0].responses)) for column in subject.model.target_columns
    ):
        yield tr("The page shows only some of the targets or classes. The CSV files hold all that were measured.")


def _method() -> str:
    return prose(
        [
            tr(
                "The curves are accumulated local effects (Apley and Zhu, 2020): each row is moved only a small step, "
                "so they hold where inputs are correlated."
            ),
            tr("A strength is an effect's standard deviation over the rows, and a share is its part of their squares."),
            tr("A pair's effect is the second-order accumulated local effect, less the curves of its two inputs."),
            tr(
                "An effect is called clear where it is larger than the model's own error would make it by chance. "
                "That is a guide, and no significance test."
            ),
            tr("The mean impact value depends on where an input's zero lies, and can miss an effect that turns."),
        ]
    )
