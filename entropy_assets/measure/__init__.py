"""What a finished map tells: information, ranking, intervals, drift and differences."""
