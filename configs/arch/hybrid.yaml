# No such chip exists: how its parts are joined is assumed.
version: 1
extends: [systolic, mini]
description: The tiles of mini and the array of systolic on one chip, with a host.

host_link:
  latency_ns: 100
