"""The demo: three projects of written cases, rated by simulated reviewers."""
