"""[students]"""

from collections.abc import Iterable
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from tapeline.errors import did_you_mean
from tapeline.settings.toml_file import FilePath, Section, one_or_many

Share = Annotated[float, Field(gt=0, lt=1)]
Names = Annotated[tuple[str, ...], BeforeValidator(one_or_many)]


class Student(Section):
    """One row of the ablation table. docs/students.md describes the keys."""

    name: Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]*$", max_length=60)]
    kind: Literal["linear", "encoder", "few_shot", "ensemble"] = "encoder"
    encoder: str | None = None
    """A model's name on the Hugging Face Hub."""
    folder: FilePath | None = None
    """A folder that holds the encoder, in place of a name."""
    remote_code: bool = False
    """Run the Python code that comes with the encoder."""
    members: Names = ()
    """The rows whose logits an ensemble averages."""
    max_tokens: Annotated[int, Field(ge=8)] = 512
    """Longer texts are cut. The encoder's own limit applies if it is lower."""
    epochs: PositiveInt = 3
    learning_rate: PositiveFloat = 3e-5
    batch_size: PositiveInt = 16
    accumulate: PositiveInt = 1
    """Batches to a step, for a GPU that cannot hold a whole step."""
    contrastive: Annotated[float, Field(ge=0, lt=1)] = 0
    """The weight of the supervised contrastive loss."""
    pretrain_words: NonNegativeInt = 0
    """Words of the warehouse's filings to pre-train on first, at most."""
    mask_rate: Share = 0.3
    """The share of tokens that pre-training hides."""
    shots: Annotated[int, Field(ge=2)] = 8
    """Texts of each label that a few-shot student sees."""
    int8: bool = True
    """Label with int8 weights on the CPU. Without it PyTorch labels, on a GPU if there is one."""
    seed: Annotated[int, Field(ge=0, lt=2**32)] = 0

    @property
    def source(self) -> str:
        return str(self.folder or self.encoder)

    @property
    def method(self) -> str:
        if self.kind in ("linear", "ensemble"):
            return " + ".join(self.members) or "TF-IDF and logistic regression"
        added = {
            "pre-trained on filings": self.pretrain_words,
            "contrastive loss": self.contrastive,
            f"{self.shots} texts a label": self.kind == "few_shot",
        }
        return ", ".join([self.folder.name if self.folder else self.source, *filter(added.get, added)])

    @model_validator(mode="after")
    def _has_what_its_kind_needs(self) -> Self:
        has_network = self.kind in ("encoder", "few_shot")
        if has_network and (self.encoder is None) == (self.folder is None):
            raise ValueError(f"'{self.name}' needs either an encoder or a folder")
        if not has_network and (self.encoder or self.folder or self.pretrain_words):
            raise ValueError(f"'{self.name}' is of kind {self.kind}, which has no encoder")
        if (self.kind == "ensemble") != bool(self.members) or len(set(self.members)) == 1:
            raise ValueError(f"'{self.name}': an ensemble, and no other kind, needs two or more members")
        return self


_MODERN: dict[str, Any] = {"encoder": "answerdotai/ModernBERT-large", "max_tokens": 2048}
_ADAPTED: dict[str, Any] = {"pretrain_words": 150_000_000}  # about 200 million tokens
_CONTRASTIVE: dict[str, Any] = {"contrastive": 0.5}
_MINI = "sentence-transformers/all-MiniLM-L6-v2"

ABLATIONS = (
    Student(name="linear", kind="linear"),
    Student(name="few_shot", kind="few_shot", encoder=_MINI),
    Student(name="minilm", encoder=_MINI, epochs=6, learning_rate=1e-4),
    Student(name="small_ensemble", kind="ensemble", members=("linear", "minilm")),
    Student(name="deberta", encoder="microsoft/deberta-v3-large", learning_rate=1e-5),
    Student(name="modernbert", **_MODERN),
    Student(name="modernbert_adapted", **_MODERN, **_ADAPTED),
    Student(name="modernbert_contrastive", **_MODERN, **_ADAPTED, **_CONTRASTIVE),
    Student(name="neobert", encoder="chandar-lab/NeoBERT", max_tokens=2048, **_ADAPTED, **_CONTRASTIVE),
    Student(name="ensemble", kind="ensemble", members=("modernbert_contrastive", "deberta")),
)


class Students(Section):
    """Small models that learn a rubric from its labels. None is trained or downloaded until you name it."""

    rubric: str = "cyber"
    """The name of the rubric to learn, one of [labelling] rubrics."""
    labels: FilePath | None = Field(default=None, examples=["labelled.csv"])
    """A table to learn from in place of the warehouse's labels: text, cik, and a column for each dimension."""
    train: Names = Field(default=(), examples=[["linear", "modernbert"]])
    """The rows of the ablation table that every run keeps up to date, each as an asset."""
    remote_code: Names = Field(default=(), examples=[["chandar-lab/NeoBERT"]])
    """The encoders that may run the Python code that comes with them."""
    ablations: tuple[Student, ...] = Field(
        default=(), examples=[[{"name": "roberta", "encoder": "FacebookAI/roberta-base", "epochs": 4}]]
    )
    """Rows to add to the built-in ablation table. One with a built-in row's name takes its place."""
    calibration_share: Annotated[float, Field(gt=0, lt=0.5)] = 0.15
    """The share of issuers held out to fit temperatures and the cascade's threshold."""
    test_share: Annotated[float, Field(gt=0, lt=0.5)] = 0.15
    """The share of issuers held out for the scores, beside those of gold test items."""

    @property
    def rows(self) -> dict[str, Student]:
        return {
            row.name: row.model_copy(update={"remote_code": row.remote_code or row.encoder in self.remote_code})
            for row in (*ABLATIONS, *self.ablations)
        }

    def needed_for(self, names: Iterable[str]) -> list[Student]:
        """These rows, each once and after its members."""
        found: dict[str, Student] = {}
        for name in names:
            if name not in self.rows:
                raise ValueError(f"no student '{name}'; {did_you_mean(name, self.rows)}")
            found |= {row.name: row for row in (*self.needed_for(self.rows[name].members), self.rows[name])}
        return list(found.values())

    @model_validator(mode="after")
    def _rows_exist(self) -> Self:
        if len({row.name for row in self.ablations}) < len(self.ablations):
            raise ValueError("two ablations have the same name")
        for row in self.rows.values():
            if any(name in self.rows and self.rows[name].members for name in row.members):
                raise ValueError(f"'{row.name}' has an ensemble among its members; list that one's members")
        self.needed_for([*self.rows, *self.train])
        return self
