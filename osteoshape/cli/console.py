"""Where commands print. Markup is off, so that users' names and paths stay text."""

from rich.console import Console

results = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)
messages = Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)
