"""Opens YAML texts in a language server, as an editor would.

The server's path is the argument, and standard input is a JSON list of texts. Prints the problems
of each text, the completions at its end, and the hover text of its last key.
"""

import json
import pathlib
import subprocess
import sys

server = subprocess.Popen([sys.argv[1], "--stdio"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)


def send(**message):
    body = json.dumps({"jsonrpc": "2.0", **message}).encode()
    server.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
    server.stdin.flush()


def wait_for(is_wanted):
    while True:
        length = int(server.stdout.readline().split(b":")[1])
        server.stdout.readline()
        message = json.loads(server.stdout.read(length))
        if "id" in message and "method" in message:
            items = message.get("params", {}).get("items", [])
            send(id=message["id"], result=[{"schemaStore": {"enable": False}} for _ in items])
        elif is_wanted(message):
            return message


def ask(method, **params):
    send(id=method, method=method, params=params)
    return wait_for(lambda message: message.get("id") == method)["result"]


def examine(uri, text):
    document = {"uri": uri, "languageId": "yaml", "version": 1, "text": text}
    send(method="textDocument/didOpen", params={"textDocument": document})
    published = wait_for(lambda message: message.get("params", {}).get("uri") == uri)
    lines = text.split("\n")

    def at(character):
        position = {"line": len(lines) - 1, "character": character}
        return {"textDocument": {"uri": uri}, "position": position}

    completions = ask("textDocument/completion", **at(len(lines[-1])))
    hover = ask("textDocument/hover", **at(min(4, len(lines[-1]))))
    return {
        "problems": [problem["message"] for problem in published["params"]["diagnostics"]],
        "completions": [item["label"] for item in completions["items"]],
        "hover": hover and hover["contents"]["value"],
    }


folder = pathlib.Path.cwd().as_uri()
ask("initialize", processId=None, rootUri=folder, capabilities={})
send(method="initialized", params={})
texts = enumerate(json.load(sys.stdin))
print(json.dumps([examine(f"{folder}/{number}.yaml", text) for number, text in texts]))
server.kill()
