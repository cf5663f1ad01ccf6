"""From the experts' evidence to enrolment, verdict and identification."""
