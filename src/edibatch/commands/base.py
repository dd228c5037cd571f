"""What a command is made of: a request whose fields are its options, what it does, and its result in words."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import MISSING, dataclass, field, fields
from typing import Annotated, Any, ClassVar, Generic, Literal, TypeVar, get_args, get_origin, get_type_hints

from edibatch.commands.context import Context

Result = TypeVar("Result")


@dataclass(frozen=True)
class Option:
    """Annotates a field of a command, to offer it on the command line and over HTTP. Other fields are for Python."""

    help: str = ""
    metavar: str | None = None
    flag: str | None = None
    """If it is not the field's name. Several are separated by spaces, as in `-o --output`."""
    complete: Callable[[Context], Iterable[str]] | None = None
    """The values that a shell offers."""
    type: Any = None
    """What is taken there, where Python takes more."""
    cli: bool = True
    http: bool = True
    """False for whatever names a file on the server or holds SQL."""


class Argument(Option):
    """An option that the command line takes by its position."""


@dataclass(frozen=True)
class Parameter:
    """A field that is annotated with an Option."""

    name: str
    type: Any
    default: Any
    option: Option

    @property
    def required(self) -> bool:
        return self.default is MISSING


@dataclass(frozen=True)
class Route:
    """Where the API offers a command. Fields come from the path, and from a GET's query or a POST's JSON body."""

    method: Literal["GET", "POST"]
    path: str
    """Under /api."""
    name: str | None = None
    """The OpenAPI operation's, if it is not the command's."""
    only: tuple[str, ...] | None = None
    """The fields that it takes, if not all."""
    also_in_query: bool = False
    preset: Mapping[str, Any] = field(default_factory=dict)
    """Fields that the route sets itself."""


class Command(ABC, Generic[Result]):
    """One request. A subclass is a frozen dataclass of its options, and its docstring is added to its --help."""

    example: ClassVar[str]
    routes: ClassVar[tuple[Route, ...]] = ()

    @abstractmethod
    def run(self, context: Context) -> Result:
        """Does the work. Raises an EdibatchError where the command exits with 2. A result may have an `exit_status`."""

    @abstractmethod
    def describe(self, result: Result) -> Iterable[str]:
        """The lines that the command line prints without --json."""

    @classmethod
    def parameters(cls) -> Iterator[Parameter]:
        hints = get_type_hints(cls, include_extras=True)
        for each in fields(cls):  # type: ignore[arg-type]
            if get_origin(hints[each.name]) is not Annotated:
                continue
            annotated, *metadata = get_args(hints[each.name])
            if not isinstance(option := metadata[-1], Option):
                continue
            constrained = Annotated[annotated, *metadata[:-1]] if metadata[:-1] else annotated
            default = each.default if each.default_factory is MISSING else each.default_factory()
            yield Parameter(each.name, option.type or constrained, default, option)

    @classmethod
    def details(cls) -> str:
        """Its docstring, unless that is only the signature that `dataclass` puts in place of none."""
        return "" if not cls.__doc__ or cls.__doc__.startswith(f"{cls.__name__}(") else cls.__doc__
