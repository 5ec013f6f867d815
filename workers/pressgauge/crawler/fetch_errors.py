"""Why a URL could not be fetched, and the classification of HTTP statuses and download exceptions."""

import ssl
from collections.abc import Mapping

from scrapy import exceptions

from pressgauge.outcomes import Outcome, OutcomeCode

_BLOCKED_STATUSES = (401, 403, 429, 451)
# Every 5xx is transient too. 403 is included because a block is often temporary.
_TRANSIENT_STATUSES = (202, 403, 408, 429)
_CODES_BY_EXCEPTION: Mapping[type[BaseException], OutcomeCode] = {
    exceptions.DownloadTimeoutError: OutcomeCode.TIMEOUT,
    exceptions.CannotResolveHostError: OutcomeCode.UNKNOWN_HOST,
    exceptions.DownloadConnectionRefusedError: OutcomeCode.CONNECTION_REFUSED,
}


class FetchError(exceptions.IgnoreRequest):
    """A URL could not be fetched, for the reason in `outcome`.

    `is_transient` means that the site or the network is failing, and `is_blocked` that the site refuses the crawler.
    """

    def __init__(self, outcome: Outcome, *, is_transient: bool = False, is_blocked: bool = False) -> None:
        super().__init__(outcome)
        self.outcome = outcome
        self.is_transient = is_transient
        self.is_blocked = is_blocked

    @classmethod
    def from_status(cls, status: int) -> FetchError:
        """Return the error for a response with the HTTP `status`."""
        return cls(
            Outcome(OutcomeCode.HTTP_ERROR, http_status=status),
            is_transient=status in _TRANSIENT_STATUSES or status >= 500,
            is_blocked=status in _BLOCKED_STATUSES,
        )

    @classmethod
    def from_exception(cls, error: BaseException) -> FetchError:
        """Return a new error for `error`, raised by Scrapy's downloader.

        The result has neither the message of `error`, which could contain a proxy's password, nor its traceback.
        """
        if isinstance(error, FetchError):
            return cls(error.outcome, is_transient=error.is_transient, is_blocked=error.is_blocked)
        # Scrapy raises these for a body over `download_maxsize`, before and after decompression.
        if isinstance(error, exceptions.DownloadCancelledError | exceptions.IgnoreRequest):
            return cls(Outcome(OutcomeCode.RESPONSE_TOO_LARGE))
        if isinstance(error.__cause__, ssl.SSLCertVerificationError):
            return cls(Outcome(OutcomeCode.CERTIFICATE_ERROR), is_transient=True)
        code = _CODES_BY_EXCEPTION.get(type(error), OutcomeCode.BROKEN_RESPONSE)
        return cls(Outcome(code), is_transient=True)
