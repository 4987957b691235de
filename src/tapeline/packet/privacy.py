"""Taking keys, contact addresses and this machine's paths out of what goes into a packet."""

import hashlib
import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from tapeline.errors import TapelineError
from tapeline.llm.models import PROVIDERS
from tapeline.project import Project
from tapeline.settings.root import Settings

MESSAGE_COLUMNS = {"error", "detail", "file", "rejects.source", "rejects.reason"}
MESSAGE_COLUMNS |= {"llm_calls.model", "filing_embeddings.model"}
"""Columns that quote an error, a server or a file's place, and so may hold anything."""

SHORTEST_KEY = 8

_ADDRESS = re.compile(r"(?<![\w.+-])([\w.+-]+)@[\w-]+(?:\.[\w-]+)+")
_URL = re.compile(r"""\b[a-z]{2,12}://[^\s"'\\<>]+""")
_KEY = re.compile(r"\b(?:sk-|AIza|hf_)[\w*-]{8,}")
_FOLDER = re.compile(r"""(?<![\w.:/\]~-])~?/(?:[^/\n"'\\]+/)+""")


class Scrubber:
    """Secrets that are known are replaced wherever they stand, the same way each time, so that tables still join."""

    def __init__(self, secrets: Mapping[str, str], folders: Mapping[str, str]) -> None:
        self.secrets, self._replacements = secrets, {**folders, **secrets}
        longest_first = sorted(self._replacements, key=len, reverse=True)
        # The folder /data is not the end of edgar/data.
        patterns = (re.escape(t) if t in secrets else rf"(?<![\w./-]){re.escape(t)}(?![\w-])" for t in longest_first)
        self._known = re.compile("|".join(patterns) or "(?!)")

    def known(self, text: str) -> str:
        return self._known.sub(lambda found: self._replacements[found[0]], text)

    def message(self, text: str) -> str:
        """Also takes out whatever looks like a URL, an address, a key or a folder."""
        text = _KEY.sub("[key]", _ADDRESS.sub("[address]", self.known(_URL.sub("[url]", text))))
        return _without_folders(text)


def _without_folders(text: str) -> str:
    """The hash keeps apart files of one name in two folders."""
    return _FOLDER.sub(lambda found: f"[folder {hashlib.sha256(found[0].encode()).hexdigest()[:6]}]/", text)


def refuse_models_named_by_path(settings: Settings) -> None:
    """A model's name is part of its labels' version, so one that is in use cannot be replaced."""
    for llm in settings.labelling.llms:
        if _without_folders(llm.model) != llm.model:
            raise TapelineError(
                f"the model {llm.model} is named by a local path, which a packet would give away; serve it under a "
                "name, put that in [labelling], and run again"
            )


def scrubber_for(
    project: Project, places: Mapping[Path, str], people: Iterable[str], models: Iterable[str]
) -> Scrubber:
    """`places` gives each input its path in the packet. `people` are the names that coders and reviewers go by.

    `models` are the names in the audit log. A local server often gives its weights' path as the name.
    """
    settings = project.settings
    identities = {settings.edgar.user_agent, settings.edgar.identity or "", os.environ.get("EDGAR_IDENTITY", "")}
    secrets = {identity: "[identity]" for identity in identities if _ADDRESS.search(identity)}
    secrets |= {found[0]: "[address]" for identity in identities for found in _ADDRESS.finditer(identity)}
    # Coders must stay apart and in their order, so only the host goes.
    addresses = sorted({found.group(0, 1) for name in people for found in _ADDRESS.finditer(name)})
    secrets |= {address: f"{user}@[{number:03d}]" for number, (address, user) in enumerate(addresses, 1)}
    secrets |= {name: _without_folders(name) for name in models if _without_folders(name) != name}
    variables = [facts.key_env for facts in PROVIDERS.values()] + [llm.key_env for llm in settings.labelling.llms]
    keys = (os.environ.get(name, "").strip() for name in [*variables, "TIINGO_API_KEY", "HF_TOKEN"] if name)
    secrets |= {key: "[key]" for key in keys if len(key) >= SHORTEST_KEY}
    folders = {Path.home(): "~"} | ({project.config.parent: "."} if project.config else {}) | {project.home: "[home]"}
    return Scrubber(
        secrets, {str(path): name for path, name in (folders | dict(places)).items() if path != path.parent}
    )
