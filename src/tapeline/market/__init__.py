"""Trading days, prices, factors and the links from issuers to securities."""
