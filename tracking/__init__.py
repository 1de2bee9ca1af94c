"""What time adds to detection: the Bayesian filter, scene priors and identities."""
