"""Read event files: parse each file into lines, and merge all the files into one history."""
