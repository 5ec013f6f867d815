"""The digest's data types, its rendering as HTML or plain text, and the channels that deliver it."""
