"""What the records show to others: the audit log's export, dispute pages and personal exports."""
