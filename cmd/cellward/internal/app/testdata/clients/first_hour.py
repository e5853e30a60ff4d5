"""Walks the first hour with a client that openapi-python-client made: first_hour.py URL SEAT."""

import sys
import time

from cellward_client import AuthenticatedClient, models
from cellward_client.api.ask_service import create_ask, get_ask, list_asks
from cellward_client.api.body_service import list_bodies
from cellward_client.api.call_service import list_calls
from cellward_client.api.cell_service import get_cell
from cellward_client.api.fact_service import list_facts
from cellward_client.api.hold_service import confirm_hold, get_hold, list_holds
from cellward_client.api.manifest_service import apply_manifest
from cellward_client.api.peer_service import cut_peer, heal_peer

client = AuthenticatedClient(sys.argv[1], token=sys.argv[2])


def ask(text, wait="10s"):
    return create_ask.sync(client=client, body=models.V1CreateAskRequest(text=text, wait=wait))


def until(asked, status):
    while (asked := get_ask.sync(asked.id, client=client, wait="0.2s")).status != status:
        time.sleep(0.05)
    return asked


def yes(hold_id):
    assert get_hold.sync(hold_id, client=client).status == "open"
    assert hold_id in [hold.id for hold in list_holds.sync(client=client).holds]
    assert confirm_hold.sync(hold_id, client=client, body=models.HoldServiceConfirmHoldBody()).status == "confirmed"


assert get_cell.sync(client=client).name == "one"
ask("librarian@two, remember that it rains in Oslo")
cut_peer.sync("two", client=client, body=models.PeerServiceCutPeerBody())
parked = until(ask("librarian@two, does it rain in Oslo?", "0s"), "parked")
heal_peer.sync("two", client=client, body=models.PeerServiceHealPeerBody())
assert "rains" in until(parked, "replied").reply

yes(ask("open floor ops").hold_id)
manifest = models.V1ApplyManifestRequest(manifest="crew: [{name: greeter, prompt: Greet.}]")
yes(apply_manifest.sync(client=client, body=manifest).hold.id)
assert apply_manifest.sync(client=client, body=manifest).hold is None
assert "greeter" in [body.name for body in list_bodies.sync(client=client).bodies]
assert list_asks.sync(client=client).asks
assert list_facts.sync(client=client).facts
assert list_calls.sync(client=client).calls == []
assert "text is empty" in ask("").error
print("walked")
