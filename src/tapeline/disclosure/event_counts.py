"""The events of all the event studies together, so that the report's limits and the threats quote the same figures."""

from typing import NamedTuple

from tapeline.warehouse.store import Warehouse


class EventCounts(NamedTuple):
    classified: int
    without_car: int
    unpriced: int
    """Those without a CAR because prices are missing or end too soon."""
    counted: int
    """In at least one study. The counts below are among these."""
    crowded: int
    untimed: int
    dated: int
    """The 8-Ks that state their event's date."""
    late: int


def event_counts(warehouse: Warehouse) -> EventCounts:
    found = warehouse.read("""
        SELECT count(*), count(*) FILTER (NOT has_car), count(*) FILTER (is_unpriced), count(*) FILTER (is_counted),
            count(*) FILTER (is_counted AND is_crowded), count(*) FILTER (is_counted AND is_untimed),
            count(is_late) FILTER (is_counted), count(*) FILTER (is_counted AND is_late)
        FROM (SELECT bool_or(reason IS NULL OR reason = 'same_issuer_day') AS has_car,
                  bool_or(reason IN ('no_security', 'no_prices', 'prices_end')) AS is_unpriced,
                  bool_or(reason IS NULL) AS is_counted, bool_or(other_events > 0) AS is_crowded,
                  bool_or(NOT is_time_known) AS is_untimed, bool_or(is_filed_late) AS is_late
              FROM study_events GROUP BY event_id)""")
    return EventCounts(*found.row(0))
