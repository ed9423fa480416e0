"""The options that several commands take."""

from pathlib import Path
from typing import Annotated

import typer

Folder = Annotated[Path, typer.Option("--workspace", metavar="DIR", help="The workspace.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print one line of JSON.")]
