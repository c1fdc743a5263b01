import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from textodds.cli import console, results
from textodds.cli.arguments import ModelPath
from textodds.errors import InputError

if TYPE_CHECKING:
    from textodds.classifier.model import Model
    from textodds.explanation import Case, Explanation

_LONGEST_TEXT_SHOWN = 4000


def explain(
    path: ModelPath,
    text: Annotated[
        str | None, typer.Argument(metavar="[TEXT]", help="A text, or - for standard input.", show_default=False)
    ] = None,
    *,
    label: Annotated[str | None, typer.Option(help="Explain this label, and not the answer.")] = None,
    against: Annotated[str | None, typer.Option(help="Set it against this label, and not the runner-up.")] = None,
    number: Annotated[
        list[str] | None, typer.Option(metavar="COL=X", help="A numeric column's value. May be repeated.")
    ] = None,
    top: Annotated[int | None, typer.Option(min=1, metavar="N", help="How many phrases or features to list.")] = None,
    lexicon: Annotated[
        str | None, typer.Option(metavar="FILE", help="Write the model's telling words as a lexicon.")
    ] = None,
    as_json: results.AsJson = False,
    html: results.HtmlPath = None,
) -> None:
    """Show why a text gets its label or, without a text, each label's most telling features."""
    from textodds import explanation
    from textodds.classifier.model import Model

    if lexicon and (text is not None or html or as_json or label):
        raise InputError("--lexicon writes the whole model's words to a file. Give it alone, or with --top.")
    if text is None and against:
        raise InputError("--against is for one text. Give the text after the model.")
    results.check_target(html, "--html", [path])
    results.check_target(lexicon, "--lexicon", [path])
    with console.working():
        model = Model.load(path)
        if lexicon:
            lists = explanation.learned_lexicon(model, top or 200)
            entries = [(term, name, strength) for name, terms in lists.items() for term, strength in terms.items()]
            results.write_records({"term": str, "category": str, "strength": float}, entries, lexicon)
            console.note(f"Wrote {len(entries):,} terms to {lexicon}. Use them with: train --lexicon {lexicon}")
        elif text is None and not number:
            _explain_model(model, Path(path).name, label, top, as_json, html)
        else:
            found = explanation.explain(model, _read(text), label, against, _numbers(number or []))
            cases = [found]
            if label is None and model.labels.multilabel:
                others = (other for other in found.answer if other != found.label)
                cases += [
                    explanation.explain(model, found.text, other, None, _numbers(number or [])) for other in others
                ]
            _explain_text(cases, Path(path).name, top, as_json, html)


def _read(text: str | None) -> str | None:
    from textodds.readers.decoding import read_text

    return read_text("-").removesuffix("\n") if text == "-" else text


def _numbers(given: list[str]) -> dict[str, float]:
    try:
        return {name: float(value) for name, value in (part.rsplit("=", 1) for part in given)}
    except ValueError:
        raise InputError(f"--number takes a column and its value, as in stars=4, not {' '.join(given)}.") from None


def _explain_model(model: "Model", title: str, label: Any, top: int | None, as_json: bool, html: str | None) -> None:
    from textodds.explanation import top_features

    features = top_features(model, top or (20 if len(model.labels.classes) <= 10 or label else 10))
    if label is not None:
        label = model.labels.classes[model.labels.index(label, "--label")]
        features = {label: features[label]}
    if html:
        from textodds.report import features_page

        results.write_page(html, features_page(features, title))
    if as_json:
        results.print_json([{"label": name, "features": [*map(asdict, found)]} for name, found in features.items()])
    elif sys.stdout.isatty():
        lines = ((name, ", ".join(feature.name for feature in found)) for name, found in features.items())
        console.show_table(("label", "most telling features"), lines)
    else:
        rows = ((name, f.name, f.weight, f.rows) for name, found in features.items() for f in found)
        results.write_records({"label": str, "feature": str, "weight": float, "rows": int}, rows)
    if not any(features.values()):
        console.note("This model has no features to name: it reads no words, or none that occur in two training rows.")


def _explain_text(cases: list["Explanation"], title: str, top: int | None, as_json: bool, html: str | None) -> None:
    """Multi-label data has a case for each label that is given."""
    if html:
        from textodds.report import explanation_page

        results.write_page(html, explanation_page(cases, title))
    if as_json:
        results.print_json(cases[0].to_dict() | {"other_labels": [case.to_dict() for case in cases[1:]]})
    elif sys.stdout.isatty():
        for case in cases:
            _show(case, top or 8)
    else:
        rows: list[tuple[Any, ...]] = []
        for case in cases:
            items = case.strongest(top) if top else case.evidence
            rows += [(case.label, item.text, item.start, item.end, item.weight) for item in items]
            rows.append((case.label, "bias", 0, 0, case.bias))
            console.notes([case.verdict, *(hit.sentence for hit in case.fired)])
        results.write_records({"label": str, "evidence": str, "start": int, "end": int, "weight": float}, rows)


def _show(found: "Explanation", top: int) -> None:
    from rich.console import Console
    from rich.text import Text

    from textodds.writers.terminal import printable

    text = Text()
    for piece, weight, shade in found.runs(found.text, _LONGEST_TEXT_SHOWN):
        colour = "dodger_blue1" if weight > 0 else "dark_orange"
        text.append(printable(piece), None if not shade else f"bold reverse {colour}" if shade > 0.4 else colour)
    Console().print(Text(printable(found.verdict), "bold"), "", text, "", sep="\n")
    _show_case(found, f"For and against {found.label}", "score", top)
    if found.contrast:
        _show_case(found.contrast, f"{found.label} rather than {found.contrast.label}", "lead", top)
    for hit in found.fired[:top]:
        print(printable(hit.sentence))


def _show_case(case: "Case", title: str, total: str, top: int) -> None:
    from textodds.writers.terminal import printable

    lines = [(item.weight, item.text if item.end else f"({item.text})") for item in case.strongest(top)]
    print(printable(title))
    for weight, name in [*lines, (case.bias, "(bias)"), (case.score, f"= {total}")]:
        print(f"{weight:+9.3f}  {printable(name):.100}")
    print()
