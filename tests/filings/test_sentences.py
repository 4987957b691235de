from tapeline.filings.blocks import sentences


def test_abbreviations_and_amounts_do_not_end_a_sentence():
    first = "On Mar. 3 Acme Inc. paid approx. $1.5 million to the U.S. Treasury under Order No. 7."
    assert sentences(f"{first} It owes nothing more.") == [first, "It owes nothing more."]
