"""The Flet app. State lives in observables, which change only on the event loop."""
