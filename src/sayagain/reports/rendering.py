"""Pages that load nothing and run no script."""

from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined


def render(template: str, **content: Any) -> str:
    templates = Environment(
        loader=PackageLoader("sayagain.reports"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"number": "{:,.0f}".format, "percent": "{:.1%}".format}
    return templates.get_template(template).render(content)
