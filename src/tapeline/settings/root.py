"""The whole settings file."""

from pydantic import Field

from tapeline.settings.accruals import Accruals
from tapeline.settings.compute import Compute
from tapeline.settings.cyber import Cyber
from tapeline.settings.disclosure import Disclosure
from tapeline.settings.edgar import Edgar
from tapeline.settings.event_study import EventStudy
from tapeline.settings.gold import Gold
from tapeline.settings.inputs import Inputs
from tapeline.settings.labelling import Labelling
from tapeline.settings.lawsuits import Lawsuits
from tapeline.settings.market import Market
from tapeline.settings.students import Students
from tapeline.settings.toml_file import FilePaths, Section
from tapeline.settings.tone import Tone
from tapeline.settings.triage import Triage


class Settings(Section):
    simulated: bool = False
    """The inputs are simulated, and every page, table and chart says so."""
    inputs: Inputs = Inputs()
    edgar: Edgar = Edgar()
    market: Market = Market()
    labelling: Labelling = Labelling()
    gold: Gold = Gold()
    students: Students = Students()
    event_study: EventStudy = EventStudy()
    triage: Triage = Triage()
    cyber: Cyber = Cyber()
    dictionaries: dict[str, FilePaths] = Field(default_factory=dict, examples=[{"lm": "LM.csv", "gi": "HIV-4.csv"}])
    """Word lists by name: a file, a folder or a list of files each. See docs/tone.md for where to get them."""
    tone: Tone = Tone()
    lawsuits: Lawsuits = Lawsuits()
    accruals: Accruals = Accruals()
    disclosure: Disclosure = Disclosure()
    compute: Compute = Compute()
