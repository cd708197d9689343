"""A hover calls the function that the open text names."""
import json
import sys


def tick(n):
    return n + 1


def fold():
    while tick(1):
        pass


def rank():
    while tick(2):
        pass


def descend():
    return tick(1) + ascend()


def ascend():
    return tick(2) + descend()


def lookup():
    return {}["missing"]


def serve():
    while header := sys.stdin.buffer.readline():
        sys.stdin.buffer.readline()
        message = json.loads(sys.stdin.buffer.read(int(header.split()[1])))
        method = message.get("method")
        if method == "textDocument/didOpen":
            text = message["params"]["textDocument"]["text"]
        if method == "textDocument/didChange":
            text = message["params"]["contentChanges"][0]["text"]
        if method == "textDocument/hover":
            globals()[text]()
        if "id" in message:
            result = {"capabilities": {"textDocumentSync": 1, "hoverProvider": True}} if method == "initialize" else None
            body = json.dumps({"jsonrpc": "2.0", "id": message["id"], "result": result})
            print(f"Content-Length: {len(body)}\r\n\r\n{body}", end="", flush=True)


serve()
