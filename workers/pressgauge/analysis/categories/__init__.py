"""Categories for short posts, learned from the sections of the news, after the Word Article Matrix (WAM) paper."""
