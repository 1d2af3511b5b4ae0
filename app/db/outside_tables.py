"""The tables of feeds and webhooks."""
