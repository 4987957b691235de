"""Whether non-GAAP tone predicts the outcome of a securities class action (Taylor and Keselj 2020)."""
