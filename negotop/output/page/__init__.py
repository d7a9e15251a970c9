"""The page for a committee: one HTML file, with no script, that fetches nothing."""
