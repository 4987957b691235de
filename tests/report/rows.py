"""Putting rows straight into a warehouse, for pages to show."""

from tapeline.warehouse.schema import registry


def insert(project, table, **values):
    """A row, with something of the right type in each other column that needs it."""
    blank = {"VARCHAR": "x", "DATE": "2024-01-02", "VARCHAR[]": []}
    row = {c.name: blank.get(c.type, 0) for c in registry()[table].columns if not c.nullable} | values
    execute(project, f"INSERT INTO {table} ({', '.join(row)}) VALUES ({', '.join(f'${name}' for name in row)})", **row)


def execute(project, sql, **values):
    with project.warehouse.transaction() as transaction:
        transaction.execute(sql, **values)
