"""What can go wrong with a PDF. Each message names the cause, in words for staff."""

from kiosk.errors import CannotRunError, RefusedError


class UnusablePdfError(RefusedError):
    """A file that cannot be read, or cannot be signed soundly."""

    code = "unusable-document"


class PdfTooLargeError(UnusablePdfError):
    """A file past the limit of size or of pages."""

    code = "document-too-large"


class BadPlaceError(RefusedError):
    """A place to sign that the document does not have, or that cannot be used.

    `place` is its index among those that were asked for, if one alone is at fault.
    """

    code = "bad-place"
    place: int | None = None


class BadCertificateError(RefusedError):
    """A certificate that cannot be the seal's."""

    code = "bad-certificate"


class PdfWorkerError(CannotRunError):
    """The process that reads PDFs could not be started, or was stopped."""

    code = "pdf-worker"
