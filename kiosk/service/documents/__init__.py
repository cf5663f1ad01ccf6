"""PDFs to sign: keeping them, the processes that read them, and sealing them."""
