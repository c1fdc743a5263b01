"""What a model says of itself."""

from typing import Any

from textodds.classifier.model import Model
from textodds.decision.calibration import FEWEST_ROWS


def estimate(model: Model) -> dict[str, Any] | None:
    """How well the model did on training rows that were held out from it."""
    if len(model.held_out) < FEWEST_ROWS:
        return None
    value, baseline = model.held_out.quality(model.calibration)
    measure = "micro_f1" if model.labels.multilabel else "accuracy"
    return {"measure": measure, "value": value, "majority_baseline": baseline, "rows": len(model.held_out)}


def held_out_line(model: Model) -> str:
    if not (found := estimate(model)):
        cause = "Too few rows were held out" if model.settings.get("calibrate") else "No rows were held out"
        return f"{cause} to estimate accuracy. Check the model with textodds evaluate."
    return (
        f"Held-out {'micro-F1' if model.labels.multilabel else 'accuracy'} {found['value']:.1%} on {found['rows']:,} "
        f"rows. Always answering the commonest label gets {found['majority_baseline']:.1%}."
    )


def describe(model: Model) -> dict[str, Any]:
    """Plain values, fit for JSON."""
    settings = {name: value for name, value in model.settings.items() if value is not None and name != "model"}
    return {
        "model": model.settings["model"],
        "labels": model.labels.classes,
        "multilabel": model.labels.multilabel,
        "rows": model.featuriser.rows,
        "label_rows": model.label_rows.tolist(),
        "features": model.featuriser.width,
        "views": [str(view) for view in model.featuriser.analyser.views],
        "settings": settings,
        "notes": model.notes,
        "held_out": estimate(model),
    }
