import pytest
from filelock import Timeout

from tapeline.warehouse import lease
from tapeline.warehouse.store import Warehouse
from tapeline.warehouse.tables.edgar import EDGAR_UNIVERSE

ROWS = EDGAR_UNIVERSE.frame([("ONE", 1, None, None)])


def test_a_kept_connection_holds_the_lock_until_the_block_ends(tmp_path, monkeypatch):
    monkeypatch.setattr(lease, "IDLE_SECONDS", 60)
    warehouse = Warehouse(tmp_path)
    with warehouse.kept_open():
        warehouse.replace(EDGAR_UNIVERSE, ROWS)
        with pytest.raises(Timeout):
            warehouse.lock("live").acquire(blocking=False)
    with warehouse.lock("live").acquire(blocking=False):
        pass
    assert warehouse.read("FROM edgar_universe").equals(ROWS)


def test_it_is_given_up_when_idle_and_an_error_rolls_back(tmp_path):
    warehouse = Warehouse(tmp_path)
    with warehouse.kept_open():
        warehouse.replace(EDGAR_UNIVERSE, ROWS)
        with warehouse.lock("live").acquire(timeout=30):
            pass
        with pytest.raises(ZeroDivisionError), warehouse.transaction() as transaction:
            transaction.delete(EDGAR_UNIVERSE, "true")
            raise ZeroDivisionError
        assert warehouse.read("FROM edgar_universe").equals(ROWS)
