"""Describes the command line, the workbench's routes and the settings as nested dictionaries.

Sets of choices are dictionary keys, so that `assert_compatible` accepts additions.
"""

import re

import click

from pressgauge.cli import main
from tests.upgrade import internals


def describe_commands(command=main, name="pressgauge"):
    parameters = command.params
    arguments = [parameter for parameter in parameters if isinstance(parameter, click.Argument)]
    options = {
        flag: {"is_flag": option.is_flag, "multiple": option.multiple} | _describe_parameter(option)
        for option in parameters
        if isinstance(option, click.Option)
        for flag in (*option.opts, *option.secondary_opts)
    }
    positions = {str(index): _describe_parameter(argument) for index, argument in enumerate(arguments)}
    commands = {name: options | positions}
    if isinstance(command, click.Group):
        context = click.Context(command)
        for subcommand_name in command.list_commands(context):
            subcommand = command.get_command(context, subcommand_name)
            commands |= describe_commands(subcommand, f"{name} {subcommand_name}")
    return commands


def describe_routes():
    """Omit the names of path parameters, which are not part of a URL."""
    document, routes = internals.get_openapi_document(), {}
    definitions = document["components"]["schemas"]
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            route = {"query": {}, "form": {}}
            for parameter in operation.get("parameters", []):
                if parameter["in"] == "query":
                    route["query"][parameter["name"]] = _describe_schema(parameter["schema"], definitions)
            for content in operation.get("requestBody", {}).get("content", {}).values():
                route["form"] |= _describe_schema(content["schema"], definitions)
            routes[f"{method.upper()} {re.sub(r'{\w+}', '{}', path)}"] = route
    return routes


def describe_settings():
    return {
        prefix: _describe_schema(schema, schema.get("$defs", {}))
        for prefix, schema in internals.get_settings_schemas().items()
    }


def _describe_parameter(parameter):
    choices = {f"={choice}": {} for choice in getattr(parameter.type, "choices", ())}
    return {"nargs": parameter.nargs} | ({} if parameter.required else {"optional": True}) | choices


def _describe_schema(schema, definitions):
    """Return the property names and the enumerated values (as `=value`) that a JSON Schema accepts."""
    if not isinstance(schema, dict):
        return {}
    if "$ref" in schema:
        schema = definitions[schema["$ref"].rpartition("/")[2]]
    keys = {name: _describe_schema(item, definitions) for name, item in schema.get("properties", {}).items()}
    keys |= {f"={value}": {} for value in schema.get("enum", [])}
    subschemas = [schema.get("items"), schema.get("additionalProperties"), *schema.get("anyOf", [])]
    for subschema in [*subschemas, *schema.get("patternProperties", {}).values()]:
        keys |= _describe_schema(subschema, definitions)
    return keys


DESCRIBERS = {"commands": describe_commands, "routes": describe_routes, "settings": describe_settings}
