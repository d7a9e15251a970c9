"""Many runs of the simulator: comparisons, forecasts and searches."""
