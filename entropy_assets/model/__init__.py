"""Plain data: options, the entropy map and the lookup plan."""
