"""What `dagster dev -w workspace.yaml` and `tapeline ui` load: the project in $TAPELINE_HOME."""

import os
from pathlib import Path

from tapeline.graph.factory import build_definitions
from tapeline.home import HOME_VARIABLE, home_to_show
from tapeline.project import open_project

defs = build_definitions(open_project(Path(os.environ.get(HOME_VARIABLE, home_to_show()))))
