"""The report: one HTML page that loads nothing and runs no script."""

import json

from jinja2 import Environment, PackageLoader, StrictUndefined

from sayagain.logs.coverage import WITHOUT
from sayagain.logs.tables import connect
from sayagain.reports import tables
from sayagain.reports.findings import Run
from sayagain.workspace import Workspace


def render_report(workspace: Workspace, run: Run) -> str:
    templates = Environment(
        loader=PackageLoader("sayagain.reports"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"number": "{:,}".format, "percent": "{:.1%}".format}
    signals = run.metrics["validate"]["signals"]
    with connect(**workspace.tables("turns", "labels", "causes", "proposals", "review")) as db:
        return templates.get_template("page.html").render(
            run=run,
            **run.metrics,
            daily=tables.daily_rates(db),
            slices=tables.slice_rates(db),
            groups=tables.failure_groups(db),
            rewrites=tables.proposed_rewrites(db),
            review=tables.awaiting_review(db),
            feedback_split=tables.feedback_split(db),
            feedback_bins=tables.feedback_bins(db),
            feedback=json.loads(workspace.feedback.read_text()),
            missing={name: loss for name, loss in WITHOUT.items() if not signals[name]},
        )
