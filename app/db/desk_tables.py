"""The tables of the dashboard and the Atom feed."""
