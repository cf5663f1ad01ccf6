"""Reading a PDF on the terminal: which part of a page is in view, and its picture."""
