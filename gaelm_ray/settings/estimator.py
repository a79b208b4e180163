"""A scikit-learn estimator of the user's as a rival: an object, or text such as `xgboost:XGBRegressor(max_depth=3)`."""

import ast
import re
from typing import Any

from gaelm_ray.errors import InputError
from gaelm_ray.settings.custom import Custom, as_custom
from gaelm_ray.settings.declaration import Kind, require
from gaelm_ray.settings.user_modules import load

UNWRITTEN = "(...)"  # ends the name of an estimator whose parameters text cannot give


def _to_estimator(value: Any) -> Custom:
    if isinstance(value, Custom):
        return value
    from sklearn.base import clone

    if isinstance(value, str):
        require(":" in value)
        name = re.sub(r"@[0-9a-f]+$", "", value)
        estimator = _built(name)
    else:
        estimator = _called(value, {}, str(value)) if isinstance(value, type) else value
    if not all(hasattr(estimator, method) for method in ("fit", "predict", "get_params")):
        raise InputError(f"{value!r} is not a scikit-learn estimator: give one with fit, predict and get_params")
    estimator = clone(estimator)  # what it has learnt, perhaps from the test rows, is dropped
    return as_custom(estimator, name if isinstance(value, str) else _spelled(estimator))


ESTIMATOR = Kind("a scikit-learn estimator, or its module:name", _to_estimator)


def title_of(estimator: Custom) -> str:
    """`XGBRegressor`, of `xgboost:XGBRegressor(max_depth=3)`."""
    return estimator.name.partition("(")[0].partition(":")[2].rpartition(".")[2]


def fresh_estimator(estimator: Custom, seed: int) -> Any:
    """An unfitted copy. Each `random_state` that was left unset gets the seed, so that a run repeats."""
    from sklearn.base import clone

    copy = clone(estimator.call)
    parameters = copy.get_params()
    unset = [name for name, value in parameters.items() if name.endswith("random_state") and value is None]
    return copy.set_params(**dict.fromkeys(unset, seed))


def _built(text: str) -> Any:
    path, bracket, arguments = text.partition("(")
    if text.endswith(UNWRITTEN):
        raise InputError(f"{text} was passed from Python: put it in a module of yours, and give that as module:name")
    found = load(path.strip())
    if not bracket and hasattr(found, "fit") and not isinstance(found, type):
        return found
    try:
        written = ast.parse(f"f({arguments or ')'}", mode="eval").body
        require(isinstance(written, ast.Call) and not written.args)
        parameters = {str(word.arg): ast.literal_eval(word.value) for word in written.keywords}  # type: ignore[attr-defined]
    except (SyntaxError, ValueError):
        raise InputError(f"cannot read the parameters of {text}: write them as in (depth=3, loss='huber')") from None
    return _called(found, parameters, text)


def _called(make: Any, parameters: dict[str, Any], text: str) -> Any:
    try:
        return make(**parameters)
    except Exception as error:
        raise InputError(f"cannot make {text} ({error}): check its parameters") from error


def _spelled(estimator: Any) -> str:
    """Text that builds it again, with the parameters that are not its defaults, where there is such text."""
    kind = type(estimator)
    name = f"{kind.__module__}:{kind.__qualname__}"
    try:
        defaults = kind().get_params(deep=False)
        given = estimator.get_params(deep=False).items()
        changed = {key: value for key, value in given if repr(value) != repr(defaults.get(key))}
        require(ast.literal_eval(repr(changed)) == changed)
    except (TypeError, SyntaxError, ValueError):
        return name + UNWRITTEN
    return name + (f"({', '.join(f'{key}={value!r}' for key, value in changed.items())})" if changed else "")
