"""Lays out a new workspace, or brings an existing one up to the installed version."""

import sys
from pathlib import Path

from ruamel.yaml import YAML

from sayagain.errors import UserError
from sayagain.settings import DEFAULTS, load_settings
from sayagain.workspace import Workspace

TEMPLATE = DEFAULTS.parent
SEEDS = {
    ".dvc/config": "[core]\n    no_scm = true\n    analytics = false\n    check_update = false\n",
    "data.dvc": "outs:\n- path: data\n  hash: md5\n  cache: false\n",
}
ENVIRONMENT = ".sayagain-env"
_PRIVATE = ("/state", "/.cache", f"/{ENVIRONMENT}")
IGNORED = {
    ".dvcignore": _PRIVATE,
    ".gitignore": (
        *("/data", "/artifacts", "/reports", "/dvc_plots", *_PRIVATE),
        *("/.dvc/cache", "/.dvc/tmp", "/.dvc/config.local"),
    ),
}


def prepare_workspace(
    folder: Path, logs: str, annotations: Path | None, catalog: Path | None = None
) -> Workspace:
    """An existing workspace keeps its catalog, and the annotations that it has for these logs."""
    workspace = Workspace(folder.resolve())
    check_inputs_are_safe(workspace, logs, annotations, catalog)
    is_new = not workspace.exists()
    if is_new:
        _refuse_to_take_over(workspace)
    else:
        load_settings(workspace.params)

    (workspace.root / "data").mkdir(parents=True, exist_ok=True)
    for name, content in SEEDS.items():
        if not (path := workspace.root / name).exists():
            path.parent.mkdir(exist_ok=True)
            path.write_text(content)
    for name, patterns in IGNORED.items():
        _ignore(workspace.root / name, patterns)
    _link_environment(workspace)
    _write_params(workspace, logs, annotations, catalog, is_new)
    for shipped in [*TEMPLATE.glob("dags/*.py"), TEMPLATE / "dvc.yaml"]:
        _install(shipped, workspace.root / shipped.relative_to(TEMPLATE))
    return workspace


def check_inputs_are_safe(workspace: Workspace, *locations: str | Path | None) -> None:
    """DVC deletes a stage's outputs before it runs, so no input may lie among them."""
    for path in (Path(where).resolve() for where in locations if where and "://" not in str(where)):
        if workspace.root.is_relative_to(path):
            raise UserError(
                f"the workspace {workspace.root} would lie inside the logs. "
                "Choose a folder outside them with --workspace."
            )
        for outputs in (workspace.artifacts, workspace.reports):
            if path.is_relative_to(outputs.resolve()):
                raise UserError(f"{path} lies in {outputs}, which runs overwrite. Move it out.")


def _refuse_to_take_over(workspace: Workspace) -> None:
    ours = (workspace.stages, workspace.params, workspace.artifacts, workspace.reports)
    if taken := [path.name for path in (*ours, workspace.state) if path.exists()]:
        raise UserError(
            f"{workspace.root} is not a sayagain workspace but already holds {', '.join(taken)}. "
            "Choose a new folder with --workspace."
        )


def _ignore(path: Path, patterns: tuple[str, ...]) -> None:
    """The folder may be somebody's repository already, with ignore files of its own."""
    present = (
        {line.rstrip("/*") for line in path.read_text().splitlines()} if path.exists() else set()
    )
    if missing := [pattern for pattern in patterns if pattern not in present]:
        with path.open("a") as file:
            file.write("\n".join(["", "# sayagain: users' words, and secrets", *missing, ""]))


def _link_environment(workspace: Workspace) -> None:
    """Stages look here first, so `dvc repro` and Airflow work without an active environment."""
    link = workspace.root / ENVIRONMENT
    if link.resolve() != Path(sys.prefix).resolve():
        link.unlink(missing_ok=True)
        link.symlink_to(sys.prefix)


def _write_params(
    workspace: Workspace, logs: str, annotations: Path | None, catalog: Path | None, is_new: bool
) -> None:
    yaml = YAML()
    yaml.width = 4096
    yaml.representer.add_representer(
        type(None), lambda writer, _: writer.represent_scalar("tag:yaml.org,2002:null", "null")
    )
    defaults = yaml.load(DEFAULTS)
    defaults["annotations"]["path"] = None
    params = defaults if is_new else yaml.load(workspace.params)
    # DVC needs every key that a stage tracks, and an upgrade may add some.
    for name, section in defaults.items():
        if isinstance(params.setdefault(name, section), dict):
            for key, default in section.items():
                params[name].setdefault(key, default)

    location, sheet = _as_setting(workspace, logs), params["annotations"]
    if annotations:
        sheet["path"] = _as_setting(workspace, str(annotations))
    elif sheet["path"] and location != params["logs"]["path"]:
        # Ids such as 1, 2, 3 would attach them to unrelated turns.
        print(f"These are other logs, so {sheet['path']} is no longer used.", file=sys.stderr)
        sheet["path"] = None
    params["logs"]["path"] = location
    if catalog:
        params["catalog"]["path"] = _as_setting(workspace, str(catalog))
    draft = workspace.params.with_suffix(".draft")
    yaml.dump(params, draft)
    draft.replace(workspace.params)


def _as_setting(workspace: Workspace, location: str) -> str:
    if "://" in location:
        return location
    path = Path(location).resolve()
    return str(path.relative_to(workspace.root) if path.is_relative_to(workspace.root) else path)


def _install(shipped: Path, target: Path) -> None:
    if target.exists():
        if target.read_bytes() == shipped.read_bytes():
            return
        kept = target.replace(f"{target}.{target.stat().st_mtime_ns}.bak")
        print(f"Updated {target.name}; the earlier one is {kept}", file=sys.stderr)
    target.parent.mkdir(exist_ok=True)
    target.write_bytes(shipped.read_bytes())
