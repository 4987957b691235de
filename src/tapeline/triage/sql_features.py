"""A user's own features, each file one SELECT of accession and numeric columns."""

from collections.abc import Iterator

import duckdb
import polars as pl

from tapeline.errors import TapelineError
from tapeline.triage.feature import FLAG, Feature, computed
from tapeline.triage.inputs import Inputs
from tapeline.warehouse.sql_files import SqlFile
from tapeline.warehouse.store import OFFLINE

# A file that the query read for itself would escape the proof. One thread keeps sums in one order.
SEALED = OFFLINE | {"enable_external_access": False, "threads": 1}


def sql_features(rows: pl.DataFrame, inputs: Inputs, model: SqlFile) -> Iterator[Feature]:
    found = rows.select("accession").join(_run(inputs, model), on="accession", how="left", maintain_order="left")
    for name, kind in found.drop("accession").schema.items():
        values = computed(found, pl.nth(found.columns.index(name)))
        yield Feature(f"{model.name}.{name}", model.name, name, values, FLAG if kind == pl.Boolean else ".3g")


def _run(inputs: Inputs, model: SqlFile) -> pl.DataFrame:
    def fault(cause: str) -> TapelineError:
        return TapelineError(f"{model.name}.sql: {cause}")

    with duckdb.connect(config=SEALED) as connection:
        connection.execute("SET TimeZone = 'UTC'")
        for name in model.refs:
            connection.register(name, inputs[name].to_arrow())
        try:
            if [statement.type for statement in connection.extract_statements(model.select)] != [
                duckdb.StatementType.SELECT
            ]:
                raise fault("a feature file holds one SELECT")
            found = connection.sql(model.select).pl()
        except duckdb.CatalogException as error:
            cause = str(error).splitlines()[0]
            raise fault(f"{cause} Tables are named like {{{{ ref('events') }}}}.") from error
        except duckdb.Error as error:
            raise fault(" ".join(str(error).partition("\n\nLINE ")[0].split())) from error
    found = found.rename({name: "accession" for name in found.columns if name.lower() == "accession"})
    if found.schema.get("accession") != pl.String or found.width < 2:
        raise fault("it must select accession and at least one feature")
    for name, kind in found.drop("accession").schema.items():
        if not (kind.is_numeric() or kind == pl.Boolean):
            raise fault(f"the column {name} is {kind}, and a feature is a number or a boolean")
    if len(repeated := found.filter(pl.col("accession").is_duplicated()).drop_nulls("accession")):
        raise fault(f"it gives more than one row for {repeated['accession'][0]}")
    return found
