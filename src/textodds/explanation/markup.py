"""An explanation as HTML that needs no style sheet, for notebooks and pages. `Markup.format` escapes its arguments."""

from markupsafe import Markup

from textodds.explanation.result import Case, Evidence, Explanation

# Blue and orange, which colour-blind readers can tell apart. They are translucent, to suit a dark notebook too.
FOR, AGAINST = "37,99,235", "234,88,12"
_LONGEST_TEXT, _ITEMS = 20_000, 10
_CELL = Markup("padding:2px 12px 2px 0;border:0;background:none;text-align:")


def highlighted(case: Case, text: str, longest: int = _LONGEST_TEXT, inverted: bool = False) -> Markup:
    mark = Markup('<mark title="{:+.3f}" style="background:rgba({},{:.2f});color:inherit;border-radius:3px">{}</mark>')
    pieces = (
        mark.format(weight, FOR if (weight > 0) != inverted else AGAINST, 0.07 + 0.4 * shade, piece) if shade else piece
        for piece, weight, shade in case.runs(text, longest)
    )
    block = Markup('<div dir="auto" style="white-space:pre-wrap;overflow-wrap:anywhere;line-height:1.7">{}</div>')
    return block.format(Markup().join(pieces))


def explanation_markup(explanation: Explanation) -> Markup:
    label, rival = explanation.label, explanation.contrast
    tables = [_ledger(explanation, f"For and against {label}", "score")]
    if rival:
        tables.append(_ledger(rival, f"{label} rather than {rival.label}", "lead"))
    fired = Markup().join(Markup("<li>{}</li>").format(hit.sentence) for hit in explanation.fired[:_ITEMS])
    # The two classes keep a notebook from reading dollar signs as mathematics.
    return Markup(
        '<div class="tex2jax_ignore mathjax_ignore"><p><b>{}</b></p>{}{}'
        '<div style="display:flex;flex-wrap:wrap;align-items:start;gap:16px 48px;margin-top:16px">{}</div></div>'
    ).format(
        explanation.verdict,
        highlighted(explanation, explanation.text),
        fired and Markup("<ul>{}</ul>").format(fired),
        Markup().join(tables),
    )


def _ledger(case: Case, title: str, total: str) -> Markup:
    items = [*case.strongest(_ITEMS), Evidence("bias", 0, 0, case.bias)]
    widest = max(abs(item.weight) for item in items) or 1
    row = Markup(
        '<tr><td style="{0}left;font-style:{1};overflow-wrap:anywhere"><bdi>{2:.80}</bdi></td>'
        '<td style="{0}right">{3:+.3f}</td>'
        '<td style="{0}left"><div style="height:9px;width:{4:.0f}px;background:rgb({5})"></div></td></tr>'
    )
    rows = Markup().join(
        row.format(
            _CELL,
            "normal" if item.end else "italic",
            item.text,
            item.weight,
            120 * abs(item.weight) / widest,
            FOR if item.weight > 0 else AGAINST,
        )
        for item in items
    )
    return Markup(
        '<table style="width:auto;font-variant-numeric:tabular-nums"><caption style="text-align:left"><b>{1}</b>'
        '</caption>{2}<tr><td style="{0}left"><b>{3}</b></td><td style="{0}right"><b>{4:+.3f}</b></td></tr></table>'
    ).format(_CELL, title, rows, total, case.score)
