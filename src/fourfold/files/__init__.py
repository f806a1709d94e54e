"""Reading the files that researchers have, and writing results safely."""
