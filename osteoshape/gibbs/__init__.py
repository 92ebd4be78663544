"""Shape priors as Gibbs random fields of second order (Flach and Schlesinger, 2011)."""
