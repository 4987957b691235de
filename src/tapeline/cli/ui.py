import os
import sys
from typing import Annotated

import typer

from tapeline.cli.options import SHOWN_HOME, Config, Home
from tapeline.errors import TapelineError
from tapeline.home import HOME_VARIABLE
from tapeline.progress import say

HOST = "127.0.0.1"

app = typer.Typer()


@app.command()
def ui(
    home: Home = SHOWN_HOME,
    port: Annotated[int, typer.Option(min=1, max=65535, metavar="N", help="The port on 127.0.0.1.")] = 3000,
    config: Config = None,
) -> None:
    """Serve the Dagster UI on this machine, with the daemon that runs the sensors and the schedule."""
    import socket

    from tapeline.graph.instance import dagster_home, open_instance
    from tapeline.project import open_project

    project = open_project(home, config)
    try:
        socket.create_server((HOST, port)).close()
    except OSError as error:
        raise TapelineError(f"cannot use port {port}: {os.strerror(error.errno or 0)}; give another --port") from error
    project.remember()
    open_instance(project.home, project.settings).dispose()
    folder = dagster_home(project.home)
    workspace = folder / "workspace.yaml"
    workspace.write_text(
        "load_from: [python_module: {module_name: tapeline.definitions, location_name: tapeline}]\n", encoding="utf-8"
    )
    say(f"The lineage graph will be at http://{HOST}:{port}/asset-groups")
    os.chdir(folder)  # Dagster would read a dagster.yaml or .env in the folder that it starts in
    command = [
        "-W",
        "ignore:Function `dev_command`",
        "-m",
        "dagster",
        "dev",
        "-w",
        str(workspace),
        "--host",
        HOST,
        "--port",
        str(port),
    ]
    environment = os.environ | {"DAGSTER_HOME": str(folder), HOME_VARIABLE: str(project.home)}
    os.execve(sys.executable, [sys.executable, *command], environment)
