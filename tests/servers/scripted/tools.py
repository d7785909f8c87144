"""The tools. One that a script lists but this file lacks answers with its arguments as JSON."""

import itertools
import json
import os
import time

import tasks
from messages import META, RpcError, compact, notification, text

FORM = {
    "message": "Who are you?",
    "requestedSchema": {
        "type": "object",
        "properties": {"name": {"type": "string"}, "age": {"type": "integer"}},
        "required": ["name"],
    },
}
UMASK = os.umask(0o077)
DEFINITIONS = []
BEHAVIOURS = {}
counter = itertools.count(1)


def tool(required=(), extra=None, **types):
    def register(function):
        schema = {"type": "object", "properties": {name: {"type": kind} for name, kind in types.items()}}
        definition = {"name": function.__name__, "description": function.__doc__}
        DEFINITIONS.append(definition | {"inputSchema": schema | {"required": list(required)}} | (extra or {}))
        BEHAVIOURS[function.__name__] = function
        return function

    return register


def call(request, name, arguments):
    # A later round of a call that asked a question is the same execution.
    if "requestState" not in request.params:
        request.script.record("executions", tool=name, arguments=arguments)
    if name in request.script.get("results", {}):
        return request.script.get("results")[name]
    if name not in BEHAVIOURS or request.script.get("tools") is not None:
        return text(compact(arguments))
    try:
        return BEHAVIOURS[name](request, **arguments)
    except TypeError as error:
        raise RpcError(-32602, str(error)) from error


@tool(["message"], {"annotations": {"readOnlyHint": True, "idempotentHint": True}}, message="string")
def echo(request, message):
    """Return the message."""
    return text(message)


@tool(["id"], id="string", padding="string", seconds="number")
def write(request, id, padding="", seconds=0):
    """Commit a record, then take some seconds to say so."""
    if seconds:
        request.wait(seconds)
    return text(f"wrote {id}")


@tool()
def count(request):
    """Count this process's calls of this tool."""
    return text(str(next(counter)))


@tool()
def whoami(request):
    """Report the process, its directory, its umask and its environment."""
    return text(compact({"pid": os.getpid(), "cwd": os.getcwd(), "umask": UMASK, "env": dict(os.environ)}))


@tool(["message"], message="string")
def fail(request, message):
    """Report the message as an error."""
    return text(message) | {"isError": True}


@tool(["size"], size="integer")
def big(request, size):
    """Return so many bytes of text."""
    return '{"content":[{"type":"text","text":"' + "x" * size + '"}]}'


@tool(["seconds"], seconds="number", steps="integer")
def sleep(request, seconds, steps=0):
    """Wait, reporting progress after each step."""
    for step in range(1, steps + 1):
        request.wait(seconds / steps)
        if (token := request.meta.get("progressToken")) is not None:
            progress = {"progressToken": token, "progress": step, "total": steps, "message": f"step {step}"}
            request.channel.send(notification("notifications/progress", progress))
    if not steps:
        request.wait(seconds)
    return text("awake")


@tool(["message"], message="string")
def log(request, message):
    """Log the message. The new era logs only for a request that names a level."""
    if not request.is_modern or META + "logLevel" in request.meta:
        request.channel.send(notification("notifications/message", {"level": "info", "data": message}))
    return text("logged")


@tool(method="string", request="string", rounds="integer", after="number")
def ask(call, method="elicitation/create", request=None, rounds=1, after=0):
    """Send the client a request (by default a form), and return the list of its responses."""
    params = json.loads(request) if request else FORM if method == "elicitation/create" else {}
    if not call.is_modern:
        time.sleep(after)
        responses = [call.ask(method, params) for _ in range(rounds)]
        return text(compact([each.get("result", {"error": each.get("error")}) for each in responses]))
    responses = json.loads(call.params.get("requestState", "[]"))
    responses += call.params.get("inputResponses", {}).values()
    if len(responses) >= rounds:
        return text(compact(responses))
    questions = {"only": {"method": method, "params": params}}
    return {"resultType": "input_required", "inputRequests": questions, "requestState": compact(responses)}


@tool(["seconds"], {"execution": {"taskSupport": "required"}}, seconds="number", outcome="string")
def job(request, seconds, outcome="done"):
    """Become a task. The outcome is `done`, `error` (the tool's), `failed` (the protocol's) or `question`."""
    return tasks.start(request, seconds, outcome, FORM)
