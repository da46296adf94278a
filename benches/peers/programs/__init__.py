"""Programs that know nothing of Kiln. Each checks its results, and prints its times as JSON."""
