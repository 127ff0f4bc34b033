"""Versions: what each keeps, which one is current, and what happened to them."""

from entropy_assets.store.maps import MapStore, Proposal
from entropy_assets.store.root import Root
