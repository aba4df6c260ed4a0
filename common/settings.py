"""The base of every options object: frozen, strict about unknown keys, with errors that name the key."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from topicsum.common.errors import InputError


class SettingsError(InputError):
    def __init__(self, problems: list[tuple[tuple[str, ...], str]]) -> None:
        super().__init__("; ".join(f"{'.'.join(key)}: {cause}" if key else cause for key, cause in problems))
        self.problems = problems


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    def __init__(self, /, **values: Any) -> None:
        try:
            super().__init__(**values)
        except ValidationError as error:
            raise SettingsError(list(_problems(error))) from None

    @classmethod
    def under(cls, key: str, values: Mapping[str, Any]) -> Self:
        """Validate values that stand under `key` in a larger config."""
        try:
            return cls(**values)
        except SettingsError as error:
            raise SettingsError([((key, *path), cause) for path, cause in error.problems]) from None

    def replace(self, **changes: Any) -> Self:
        return type(self)(**{**dict(self), **changes})

    def overridden_by(self, other: Self | None) -> Self:
        """These settings, changed in the fields that `other` was explicitly given."""
        return self if other is None else self.replace(**other.model_dump(exclude_unset=True))


def read_yaml(path: Path) -> dict[str, Any]:
    import yaml

    from topicsum.common.files import require_file
    from topicsum.common.text.encoding import decode

    require_file(path)
    try:
        values = yaml.safe_load(decode(path.read_bytes(), path))
    except yaml.YAMLError as error:
        raise InputError(f"{path}: not YAML ({' '.join(str(error).split())})") from error
    if not isinstance(values, dict):
        raise InputError(f"{path}: expected keys and values")
    return {str(key): value for key, value in values.items()}


def _problems(error: ValidationError) -> Iterator[tuple[tuple[str, ...], str]]:
    for problem in error.errors():
        key = tuple(map(str, problem["loc"]))
        inner = problem.get("ctx", {}).get("error")
        if isinstance(inner, SettingsError):
            yield from (((*key, *path), cause) for path, cause in inner.problems)
        elif problem["type"] == "extra_forbidden":
            yield key, "unknown key"
        elif problem["type"] == "missing":
            yield key, "is required"
        else:
            yield key, str(inner) if inner else f"{problem['msg']}, not {problem['input']!r}"
