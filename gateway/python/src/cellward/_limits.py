"""Limits and paces. Times are in seconds."""

TEXT_BYTES = 256 << 10  # of a reply, a draft, a step or a call's arguments
ERROR_BYTES = 2000

CONNECT_TIMEOUT = 2.0
FEED_SILENCE = 35.0  # two keep-alives have been missed
FIRST_PAUSE = 0.02
LONG_PAUSE = 0.5
IDLE_CONNECTIONS = 16  # kept for each node

POLL_WAIT = 10.0  # for a Yes, an ask or a tool's result, in one call
CLIENT_SLACK = 10.0  # a node that takes this much longer than it was asked to wait is left
BODY_SLACK = 3.0  # the same for a body, which must leave it before a claim lapses
FIRST_RENEWAL = 0.25  # spares a quick handler any renewal
DRAFT_PACE = 0.05  # for all of a body's asks together, which share the door's ceiling
LEASE_USE = 20 * 60.0  # well within a lease's hour; a span, so the two clocks need not agree
