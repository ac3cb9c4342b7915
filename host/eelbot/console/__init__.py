"""The operator's console: a web page, and the server between it and a live robot or a log.

`server` and `auth` accept browsers, and each becomes a `client` of one `session`. `piloting` turns
the pilot's messages into sticks, `telemetry` computes what is displayed, and `reconnect` keeps the
link to the robot up. `assets/` has the page and its scripts.
"""
