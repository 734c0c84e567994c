"""Users' Python functions as tools that a model can call."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Any

from pydantic import PydanticUserError, TypeAdapter, ValidationError, create_model

from evalfolio.errors import ConfigError
from evalfolio.files.jsonio import as_text
from evalfolio.run_format.models import Event
from evalfolio.runner.user_code.loading import describe_crash
from evalfolio.runner.user_code.source_code import Reach
from evalfolio.runner.variants.function import UserFunction
from evalfolio.validation.mistakes import describe_invalid


class Tool(UserFunction):
    """The docstring describes it to the model, and the type annotations give the schema of its arguments."""

    def __init__(self, reference: str | Callable[..., Any], folder: Path, timeout: float) -> None:
        super().__init__(reference, folder, timeout)
        try:
            parameters = inspect.signature(self.function, eval_str=True).parameters.values()
            # Aliases let a parameter have a name that pydantic keeps for itself, such as `json`.
            self._names = {f"p{index}": p.name for index, p in enumerate(parameters) if not str(p).startswith("*")}
            fields: dict[str, Any] = {
                f"p{index}": (
                    Any if p.annotation is p.empty else p.annotation,
                    ... if p.default is p.empty else p.default,
                )
                for index, p in enumerate(parameters)
                if f"p{index}" in self._names
            }
            config: Any = {"extra": "forbid", "alias_generator": self._names.__getitem__}
            self._arguments = TypeAdapter(create_model(self.name, __config__=config, **fields))
            schema = self._arguments.json_schema()
        except (NameError, PydanticUserError) as error:
            cause = str(error).partition("\n")[0].partition(". ")[0]
            raise ConfigError(f"tool {self.label}: {cause}. Annotate its parameters with JSON types.") from None
        described = {"name": self.name, "description": inspect.getdoc(self.function) or "", "parameters": schema}
        self.definition = {"type": "function", "function": described}

    def list_files(self, folder: Path) -> list[Path]:
        """Its own file, and those of the user's that it imports."""
        if not (self.file and self.file.suffix == ".py"):
            return [*filter(None, [self.file])]
        reach = Reach((self.file.parent, folder))
        reach.follow(self.file, self.label.rpartition(":")[2].partition(".")[0])
        return reach.files

    async def answer(self, arguments: Any) -> Event:
        """A tool's failure goes back to the model, which may recover from it."""
        try:
            checked = self._arguments.validate_python(arguments)
        except ValidationError as invalid:
            return {"error": f"Invalid arguments: {describe_invalid(invalid)}"}
        try:
            value, error, seconds = await self.call(**{self._names[key]: item for key, item in checked})
        except TimeoutError:
            return {"error": f"No answer within {self.timeout:g} s.", "duration_s": self.timeout}
        outcome: Event = {"error": describe_crash(error)} if error else {"content": as_text(value)}
        return {**outcome, "duration_s": round(seconds, 6)}
