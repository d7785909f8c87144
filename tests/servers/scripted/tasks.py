"""Tasks: the extension of 2026-07-28 and the core tasks of 2025-11-25. Each is a file, so any process finds it."""

import json
import os
import time

from messages import META, RpcError, compact, text

MODERN_CAPABILITY = {"extensions": {META + "tasks": {}}}
LEGACY_CAPABILITY = {"tasks": {"cancel": {}, "requests": {"tools": {"call": {}}}}}
CREATED = "2026-01-01T00:00:00Z"
FAILURE = (-32603, "the job broke")


def start(request, seconds, outcome, form):
    if request.is_modern and META + "tasks" not in request.capabilities.get("extensions", {}):
        raise RpcError(-32021, "Missing required client capability", {"requiredCapabilities": MODERN_CAPABILITY})
    if not request.is_modern and "task" not in request.params:
        raise RpcError(-32601, "this tool runs only as a task")
    task = {"id": f"task-{os.urandom(4).hex()}", "due": time.time() + seconds, "outcome": outcome, "form": form}
    save(request, task)
    created = describe(request, task) | {"status": "working"}
    return created | {"resultType": "task"} if request.is_modern else {"task": created}


def save(request, task):
    draft = request.script.directory / f"{task['id']}.draft"
    draft.write_text(compact(task))
    draft.replace(draft.with_suffix(".json"))


def load(request):
    for path in request.script.directory.glob("task-*.json"):
        if path.stem == request.params["taskId"]:
            return json.loads(path.read_text())
    raise RpcError(-32602, "Task not found")


def status(request, task):
    if task["outcome"] != "cancelled" and time.time() < task["due"]:
        return "working"
    special = {"cancelled": "cancelled", "failed": "failed", "question": "input_required"}
    # The old era counts a tool's error as a failed task.
    return (
        "failed" if task["outcome"] == "error" and not request.is_modern else special.get(task["outcome"], "completed")
    )


def describe(request, task):
    timing = {"ttlMs": 60000, "pollIntervalMs": 50} if request.is_modern else {"ttl": 60000, "pollInterval": 50}
    state = status(request, task)
    return timing | {
        "taskId": task["id"],
        "status": state,
        "statusMessage": FAILURE[1] if task["outcome"] == state == "failed" else f"the job is {state}",
        "createdAt": CREATED,
        "lastUpdatedAt": CREATED,
    }


def final_result(task):
    return text("the job went wrong") | {"isError": True} if task["outcome"] == "error" else text(task["outcome"])


def get(request):
    task = load(request)
    details = {
        "completed": {"result": final_result(task)},
        "failed": {"error": RpcError(*FAILURE).error},
        "input_required": {"inputRequests": {"only": {"method": "elicitation/create", "params": task["form"]}}},
    }
    return describe(request, task) | (details.get(status(request, task), {}) if request.is_modern else {})


def result(request):
    while status(request, task := load(request)) == "working":
        request.wait(0.02)
    related = {"_meta": {META + "related-task": {"taskId": task["id"]}}}
    if task["outcome"] == "question":
        task["outcome"] = compact([request.ask("elicitation/create", task["form"] | related)["result"]])
        save(request, task)
    if task["outcome"] == "failed":
        raise RpcError(*FAILURE)
    if task["outcome"] == "cancelled":
        raise RpcError(-32603, "the task was cancelled")
    return final_result(task) | related


def update(request):
    save(request, load(request) | {"outcome": compact(list(request.params["inputResponses"].values()))})
    return {}


def cancel(request):
    task = load(request) | {"outcome": "cancelled"}
    save(request, task)
    request.script.record("cancellations", method=request.method, params=request.params)
    return {} if request.is_modern else describe(request, task)
