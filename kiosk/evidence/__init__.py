"""What the records prove to others: receipts, the audit log, exports and dispute pages."""
