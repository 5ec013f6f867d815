"""Categories for short posts, learned from the sections of the news."""
