"""Holds the player to a request's schema, as a provider's constrained decoding would hold its model."""

from typing import Any

from checks.harness.rpc import Json

TYPES: dict[str, type | tuple[type, ...]] = {
    "object": dict,
    "array": list,
    "string": str,
    "boolean": bool,
    "integer": int,
    "number": (int, float),
    "null": type(None),
}


def fits(value: Any, schema: Json, root: Json) -> bool:
    """A member that may be null may also be left out."""
    if "$ref" in schema:
        return fits(value, root["$defs"][schema["$ref"].rpartition("/")[2]], root)
    if "anyOf" in schema:
        return any(fits(value, option, root) for option in schema["anyOf"])
    names = schema.get("type", list(TYPES))
    if not any(isinstance(value, TYPES[name]) for name in ([names] if isinstance(names, str) else names)):
        return False
    if isinstance(value, list):
        is_counted = schema.get("minItems", 0) <= len(value) <= schema.get("maxItems", len(value))
        return is_counted and all(fits(item, schema.get("items", {}), root) for item in value)
    if isinstance(value, dict) and "properties" in schema:
        members, given = schema["properties"], {*value, *schema.get("required", [])}
        return all(name in members and fits(value.get(name), members[name], root) for name in given)
    return "enum" not in schema or value in schema["enum"]
