"""The four cells, written once: likelihood curve × prior, and the result that holds them."""
