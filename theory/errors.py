"""The one error that users are meant to see."""


class InputError(ValueError):
    """Bad input: its cause, its remedy and, as far as they are known, the file, the line and the key.

    Mathematics knows only the key at fault; `Problem.locate` adds the file and the line.
    """

    def __init__(
        self,
        cause: str,
        remedy: str = "",
        file: str | None = None,
        line: int | None = None,
        key: str | None = None,
    ) -> None:
        super().__init__(cause, remedy, file, line, key)
        self.cause, self.remedy, self.file, self.line, self.key = cause, remedy, file, line, key

    def __str__(self) -> str:
        place = [self.file, self.line and f"line {self.line}"]
        where = ", ".join(part for part in place if part)
        return f"{where}{': ' if where else ''}{self.cause} {self.remedy}".strip()


class NotADensity(InputError):
    """The formula describes no probability distribution."""
