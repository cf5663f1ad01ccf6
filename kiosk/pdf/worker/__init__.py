"""The process that parses one PDF. Only this package imports pyHanko and PDFium."""
