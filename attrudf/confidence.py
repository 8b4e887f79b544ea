"""Every confidence is a probability. From this one up, a result is a suggestion."""

SUGGESTED = 0.5
