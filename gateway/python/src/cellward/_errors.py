class CellError(Exception):
    """A cell's refusal, in its own words, with the HTTP status. That is 503 if no cell answered."""

    def __init__(self, status: int, words: str) -> None:
        super().__init__(status, words)
        self.status, self.words = status, words

    def __str__(self) -> str:
        return self.words


class ToolError(Exception):
    """A call that came to nothing.

    If it is cancelled, its hold closed without a Yes and it was not made. If it is unknown, it may have run.
    """

    def __init__(self, tool: str, words: str, cancelled: bool, unknown: bool = False) -> None:
        super().__init__(tool, words, cancelled, unknown)
        self.tool, self.words, self.cancelled = tool, words, cancelled
        self.unknown = unknown

    def __str__(self) -> str:
        return f"{self.tool}: {self.words}"


class Stopped(BaseException):
    """The ask was stopped, or is no longer this process's.

    Like asyncio.CancelledError it is no Exception, so that code which retries on any error lets it pass.
    """
