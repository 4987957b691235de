from tapeline.report.cells import cell
from tapeline.validation.exhibits import estimate


def test_an_interval_of_no_width_is_not_shown():
    rows = ({"kappa": 1.0, "kappa_low": low, "kappa_high": 1.0} for low in (0.8, 1.0))
    assert [cell(estimate("Kappa", "kappa"), row) for row in rows] == ["1.00 [0.80, 1.00]", "1.00"]
