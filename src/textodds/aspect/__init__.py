"""Sentiment toward one aspect of a text.

Files (`reading`, `formats`) give `mentions`. Each becomes a `context`: a window of words, placed by `parsing`. A
`model` scores contexts with `linear`, or with a `network` and one of its `heads`, as `training` made it. `finding`
spots mentions in raw reviews, and `estimator` is what users hold.
"""
