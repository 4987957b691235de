"""Why an event is left out. The first reason that applies is the one recorded."""

REASONS = {
    "other_form": "It is of another form than the one whose classes are compared.",
    "no_date": "It has no date that places it on the trading calendar.",
    "no_security": "It is linked to no security.",
    "no_prices": "The prices hold no returns for its security.",
    "window_open": "Its window runs past the last market return.",
    "prices_start": "Its security's prices start after its window does.",
    "prices_end": "Its security's prices end before its window does, with no delisting return.",
    "no_model_data": "The market's return or a factor is missing in its window.",
    "short_estimation": "Its estimation window has too few returns.",
    "halted": "A return is missing inside its window, as in a trading halt.",
    "time_unknown": "Its time is unknown, so day 0 may be a day early, and the window lacks day +1.",
    "extreme_estimation_return": "Price screen: a daily return above +300% in its estimation window.",
    "no_volume": "Price screen: no volume on most days of its estimation window.",
    "extreme_event_return": "Price screen: a daily return above +500% in its window.",
    "no_variation": "The model cannot be fitted: its returns or the factors never vary in its estimation window.",
    "same_issuer_day": "Another event of its issuer, day and class is already counted.",
}
