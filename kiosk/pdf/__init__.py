"""Reading, drawing, sealing and checking PDFs. It knows nothing of visits or the store."""
